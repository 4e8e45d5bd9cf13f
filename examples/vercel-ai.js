import { createMCPClient } from '@ai-sdk/mcp';
import { generateText, stepCountIs } from 'ai';
import { createPool } from 'moorage';
import { model } from './scripted/vercel-ai.js';

const pool = createPool({ mcpServers: { tally: { command: 'node', args: ['tally-server.js'] } } });

// Each request makes a client of its own. A chat's scope keeps its server's state from one to the next.
async function answer(scope, prompt) {
  const client = await createMCPClient({ transport: pool.transport('tally', { scope }) });
  const { text } = await generateText({
    model,
    prompt,
    tools: await client.tools(),
    stopWhen: stepCountIs(5),
  });
  await client.close();
  return text;
}

console.log(await answer('chat-1', 'Add 2'));
console.log(await answer('chat-2', 'Add 40'));
console.log(await answer('chat-1', 'Add 3'));
await pool.close();
