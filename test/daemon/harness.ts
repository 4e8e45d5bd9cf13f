import { spawn } from 'node:child_process';
import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { MAIN, runCli } from '../support/cli.js';
import { scratch } from '../support/fixture.js';
import { isAlive } from '../support/processes.js';
import { SDKS } from '../support/sdk-clients.js';

export function write(path: string, content: object | string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}

export function project(mcpServers: object) {
  const cwd = realpathSync(scratch());
  return { cwd, file: write(join(cwd, 'servers.json'), { mcpServers }) };
}

/** One user's state folder. Whatever daemon it has at the end of the test is stopped. */
export function user() {
  const env = { MOORAGE_HOME: scratch() };
  const api = (path: string, method = 'GET') =>
    new Promise((resolve, reject) => {
      const socketPath = join(env.MOORAGE_HOME, 'api.sock');
      request({ socketPath, path: `/api${path}`, method, agent: false }, (response) =>
        resolve(response.statusCode === 204 ? response.resume() : json(response)),
      )
        .on('error', reject)
        .end();
    });
  const daemonPid = () =>
    api('/status').then(
      ({ pid }) => pid,
      () => undefined,
    );
  onTestFinished(async () => {
    const pid = await daemonPid();
    if (!pid) return;
    await api('/stop?now', 'POST');
    await expect.poll(() => isAlive(pid)).toBe(false);
  });

  /** An SDK client whose server is `moorage connect`. */
  async function editor({ cwd, file }, { args = [], env: own = {}, sdk = SDKS[1], ...options } = {}) {
    const transport = sdk.stdio({
      command: process.execPath,
      args: [MAIN, 'connect', ...args, ...(file ? ['--config', file] : [])],
      cwd,
      env: { ...env, ...own },
    });
    return { ...(await sdk.connect(transport, options)), transport };
  }
  return { env, api, daemonPid, editor, run: (args: string[], cwd?: string) => runCli(args, { env, cwd }) };
}

/** `moorage connect` with nothing in front of it. `ask` resolves with the next line, and `heard` gives them all. */
export function rawEditor(env, { cwd, file }, ...args) {
  const child = spawn(process.execPath, [MAIN, 'connect', ...args, '-c', file], {
    cwd,
    env: { ...process.env, ...env },
  });
  onTestFinished(() => void child.kill());
  const received = [];
  const reader = createInterface({ input: child.stdout }).on('line', (line) => received.push(line));
  const lines = reader[Symbol.asyncIterator]();
  const send = (message) =>
    child.stdin.write(`${typeof message === 'string' ? message : JSON.stringify(message)}\n`);
  const ask = async (message) => {
    send(message);
    return (await lines.next()).value;
  };
  return { child, send, ask, heard: () => received.map((line) => JSON.parse(line)) };
}
