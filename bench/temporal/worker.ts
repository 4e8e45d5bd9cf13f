// Runs one plugin on a Temporal server of its own: each line of stdin is a round's length in seconds, each line
// of stdout a round's figures.
import { createInterface } from 'node:readline';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { McpClient } from '@strands-agents/sdk';
import { StrandsPlugin } from '@temporalio/strands-agents';
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerPlugin } from '@temporalio/worker';
import { checkResult, echoServer, textOf } from '../echo/tools.js';
import { drive, type Lane, nextSerial, type Round } from '../load.js';
import { benchFile, projectFile } from '../system/paths.js';
import { startDevServer } from './dev-server.js';
import type { echoEach } from './workflows.js';

const CALLS_PER_WORKFLOW = 10;
const taskQueue = 'bench';
const [role, workflows] = process.argv.slice(2);

/** Either way, the worker has one connection for all its workflows. */
async function plugins(): Promise<WorkerPlugin[]> {
  if (role === 'peer') {
    const echo = (): McpClient => new McpClient({ transport: new StdioClientTransport(echoServer) });
    return [new StrandsPlugin({ models: {}, mcpClients: { echo } })];
  }
  const { MooragePlugin } = await import(projectFile('dist/temporal/index.js'));
  const mcpServers = { echo: { ...echoServer, mode: 'shared' } };
  return [new StrandsPlugin({ models: {} }), new MooragePlugin({ mcpServers })];
}

Runtime.install({ logger: new DefaultLogger('WARN') });
const { address, client } = await startDevServer();
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue,
  workflowsPath: benchFile('temporal/workflows.js'),
  plugins: await plugins(),
});

const lane: Lane = async (serial) => {
  const texts = Array.from({ length: CALLS_PER_WORKFLOW }, () => textOf(nextSerial()));
  const options = { taskQueue, workflowId: String(serial), args: [texts] as [string[]] };
  const results = await client.workflow.execute<typeof echoEach>('echoEach', options);
  for (const [index, text] of texts.entries()) checkResult(results[index], text, 0);
};
const lanes = Array.from({ length: Number(workflows) }, () => lane);

/** The latencies are a workflow's, divided among its calls. */
const perCall = ({ calls, seconds, medianMs, p99Ms }: Round): Round => ({
  calls: calls * CALLS_PER_WORKFLOW,
  seconds,
  medianMs: medianMs / CALLS_PER_WORKFLOW,
  p99Ms: p99Ms / CALLS_PER_WORKFLOW,
});

await worker.runUntil(async () => {
  await lane(nextSerial());
  console.log('ready');
  for await (const seconds of createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(perCall(await drive(lanes, Number(seconds)))));
  }
});
process.exit();
