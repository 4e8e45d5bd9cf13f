import { Agent, McpClient } from '@strands-agents/sdk';
import { createPool } from 'moorage';
import { model } from './scripted/strands.js';

const pool = createPool({ mcpServers: { tally: { command: 'node', args: ['tally-server.js'] } } });

// Each request makes a client of its own. A chat's scope keeps its server's state from one to the next.
async function answer(scope, prompt) {
  const client = new McpClient({ transport: pool.transport('tally', { scope }) });
  const result = await new Agent({ model, tools: [client], printer: false }).invoke(prompt);
  await client.disconnect();
  return result.toString();
}

console.log(await answer('chat-1', 'Add 2'));
console.log(await answer('chat-2', 'Add 40'));
console.log(await answer('chat-1', 'Add 3'));
await pool.close();
