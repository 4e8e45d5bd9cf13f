// An MCP server with state: it keeps a running total.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

let total = 0;
const server = new McpServer({ name: 'tally', version: '1.0.0' });
server.registerTool('add', { description: 'Adds to the total', inputSchema: { n: z.number() } }, ({ n }) => {
  total += n;
  return { content: [{ type: 'text', text: `The total is ${total}.` }] };
});
await server.connect(new StdioServerTransport());
