import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { scratch } from '../support/fixture.js';
import { httpServer } from './server/http.js';

const STDIO = fileURLToPath(new URL('server/stdio.js', import.meta.url));

function overStdio(options) {
  const recordFile = join(scratch(), 'record');
  writeFileSync(recordFile, '');
  const lines = () => readFileSync(recordFile, 'utf8').split('\n').slice(0, -1);
  return {
    target: { command: process.execPath, args: [STDIO, JSON.stringify({ ...options, recordFile })] },
    entries: () => lines().map((line) => JSON.parse(line)),
  };
}

async function overHttp(path: string, options) {
  const entries = [];
  const server = httpServer({ ...options, record: (entry) => entries.push(entry) }).listen(0, '127.0.0.1');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  await once(server, 'listening');
  return { target: { url: `http://127.0.0.1:${server.address().port}${path}` }, entries: () => entries };
}

const TRANSPORTS = {
  stdio: overStdio,
  http: (options) => overHttp('/mcp', options),
  sse: (options) => overHttp('/sse', options),
};

/** A config entry for a server that speaks `eras` (legacy, modern or dual), and its record of what it received. */
export async function eraServer(eras: string, { transport = 'stdio', settings = {}, ...options } = {}) {
  const { target, entries } = await TRANSPORTS[transport]({ eras, ...options });
  const received = (method: string) => entries().filter((message) => message.method === method);
  return {
    config: { ...target, ...settings },
    received,
    /** The method of each request that was cancelled while it ran. */
    aborted: () => received('aborted').map(({ params }) => params.method),
  };
}
