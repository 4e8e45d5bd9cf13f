import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { StrandsPlugin } from '@temporalio/strands-agents';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';
// From dist, because the plugin hands the bundler a compiled file that lies beside it.
import { MooragePlugin } from '../../../dist/temporal/index.js';
import { fixture } from '../../support/fixture.js';
import { freePort } from '../../support/ports.js';
import { isAlive } from '../../support/processes.js';

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Long enough for a worker's death to be noticed on a busy machine. */
export const SLOWLY = { timeout: 60_000, interval: 50 };

/** `kind` is `plain`, `agent`, or `stock` for the agents without Moorage. */
export function bundle(kind) {
  return bundleWorkflowCode({
    workflowsPath: here(`fixtures/${kind === 'plain' ? 'plain' : 'agent'}-workflows.js`),
    logger: new DefaultLogger('ERROR'),
    plugins: [
      ...(kind === 'plain' ? [] : [new StrandsPlugin({ models: {} })]),
      ...(kind === 'stock' ? [] : [new MooragePlugin({ mcpServers: {} })]),
    ],
  });
}

/** Gives the test file a Temporal server, and returns the function that sets up one test on it. */
export function withTemporal() {
  const folder = mkdtempSync(join(tmpdir(), 'moorage-temporal-'));
  const bundles = new Map();
  let temporal: ChildProcess;
  let address: string;
  let client: Client;

  beforeAll(async () => {
    const port = await freePort();
    address = `127.0.0.1:${port}`;
    const flags = ['--headless', '--ip', '127.0.0.1', '--port', `${port}`];
    flags.push('--dynamic-config-value', 'frontend.enableServerVersionCheck=false');
    const env = { ...process.env, HOME: folder, TEMPORAL_VERSION_CHECK_DISABLED: 'true' };
    temporal = spawn('temporal', ['server', 'start-dev', ...flags], { env, stdio: 'ignore' });
    await once(temporal, 'spawn');
    const connection = Connection.lazy({ address });
    client = new Client({ connection, identity: 'client' });
    await vi.waitFor(() => client.workflow.count(), SLOWLY);
  }, 90_000);

  afterAll(async () => {
    await client?.connection.close();
    if (temporal.kill('SIGKILL')) await once(temporal, 'exit');
    rmSync(folder, { recursive: true });
  });

  function bundleFile(kind) {
    const codePath = join(folder, `${kind}.js`);
    const write = ({ code }) => writeFileSync(codePath, code) ?? { codePath };
    if (!bundles.has(kind)) bundles.set(kind, bundle(kind).then(write));
    return bundles.get(kind);
  }

  /** A task queue and a fixture server of the test's own. No process may be left when the test ends. */
  return function scene(kind, settings = {}, ...flags) {
    const taskQueue = randomUUID();
    const server = fixture(settings, ...flags);
    const workers = [];
    const alive = () => server.pids().filter(isAlive);
    onTestFinished(async () => {
      await Promise.all(workers.map((worker) => worker.kill()));
      await vi.waitFor(() => expect(alive()).toEqual([]), SLOWLY);
    });

    async function startWorker(options = {}) {
      const strands = kind !== 'plain' && kind;
      const workflowBundle = await bundleFile(kind);
      const job = { address, taskQueue, server: server.config, strands, workflowBundle, ...options };
      const child = spawn(process.execPath, [here('fixtures/worker.js'), JSON.stringify(job)], {
        stdio: ['pipe', 'pipe', 'inherit'],
      });
      const exit = once(child, 'close').then(([code]) => code);
      const worker = {
        pid: child.pid,
        output: '',
        signal: (name) => child.kill(name),
        kill() {
          child.kill('SIGKILL');
          return exit;
        },
        shutDown: () => child.stdin.end() && exit,
        exit,
      };
      workers.push(worker);
      child.stdout.on('data', (text) => {
        worker.output += text;
      });
      await expect.poll(() => worker.output, SLOWLY).toContain('ready');
      return worker;
    }

    const start = (type, args, options = {}) =>
      client.workflow.start(type, { taskQueue, workflowId: randomUUID(), args, ...options });
    const run = async (type, ...args) => (await start(type, args)).result();
    /** Waits until the server has had `count` calls of a tool, and returns the last. */
    async function called(tool, count = 1) {
      await expect.poll(() => server.calls(tool).length, SLOWLY).toBeGreaterThanOrEqual(count);
      return server.calls(tool)[count - 1];
    }
    const cancellations = () =>
      server.received().filter(({ method }) => method === 'notifications/cancelled');
    return { client, server, startWorker, start, run, called, alive, cancellations };
  };
}

export const count = { call: 'count' };

/** Waits until a `script` workflow has this many results. */
export const reached = (handle, length) =>
  expect.poll(async () => (await handle.query('results')).length, SLOWLY).toBe(length);

export async function scheduledActivities(handle) {
  const { events } = await handle.fetchHistory();
  return events.flatMap((event) => event.activityTaskScheduledEventAttributes ?? []);
}

/** The number of the attempt that ended each activity. */
export async function attemptsOf(handle) {
  const { events } = await handle.fetchHistory();
  return events.flatMap((event) => event.activityTaskStartedEventAttributes?.attempt ?? []);
}
