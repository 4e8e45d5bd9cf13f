// A program that uses the built library. It prints one result, and never closes its pool.
import { createPool } from '../../dist/index.js';

const [config, tool, args] = JSON.parse(process.argv[2]);
const pool = createPool({ mcpServers: { main: config } });
const result = await pool.callTool('main', tool, args, { scope: 'a' });
const signalHandlers = process.eventNames().filter((name) => /^SIG(INT|TERM|HUP|QUIT)$/.test(String(name)));
console.log(JSON.stringify({ result, signalHandlers }));
