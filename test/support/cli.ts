import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { scratch } from './fixture.js';
import { TOKEN } from './gateway.js';
import { HttpClient } from './http-client.js';
import { descendantsOf, isAlive } from './processes.js';

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export interface CliOptions {
  /** Laid over a scratch `MOORAGE_HOME` and a fixed `MOORAGE_TOKEN`; `undefined` unsets. */
  env?: Record<string, string | undefined>;
  /** What stands for `moorage`. Default: the one built in this checkout. */
  command?: readonly string[];
  /** Leaves a daemon's catalog on. Without it, a handshake starts a process. */
  catalog?: boolean;
  cwd?: string;
}

/** Starts the `moorage` command. If it is still running when the test ends, it is stopped and must leave nothing. */
export function startCli(args: string[], { env, cwd, command = [process.execPath, MAIN] }: CliOptions = {}) {
  const child = spawn(command[0], [...command.slice(1), ...args], {
    env: { ...process.env, MOORAGE_HOME: scratch(), MOORAGE_TOKEN: TOKEN, ...env },
    cwd,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const pid = child.pid as number;
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  const exited = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }));
  onTestFinished(async () => {
    if (child.exitCode !== null || child.signalCode !== null) return;
    const tree = descendantsOf(pid);
    child.kill('SIGKILL');
    await expect.poll(() => tree.filter(isAlive)).toEqual([]);
  });
  const logs = () => output.stderr.split('\n').slice(0, -1);
  return { child, pid, output, exited, logs: () => logs().map((line) => JSON.parse(line)) };
}

export const runCli = (args: string[], options?: CliOptions) => startCli(args, options).exited;

/** Writes a config file, from text or an object, and returns its path. */
export function configFile(content: object | string): string {
  const path = join(scratch(), 'mcp.json');
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}

/** Runs `moorage serve` on a free port, and waits for its banner. */
export async function startDaemon(args: string[], options?: CliOptions) {
  const cli = startCli(
    ['serve', '--port', '0', ...(options?.catalog ? [] : ['--no-catalog']), ...args],
    options,
  );
  const failed = cli.exited.then(({ stderr }) => Promise.reject(new Error(`It did not start: ${stderr}`)));
  await Promise.race([once(cli.child.stdout, 'data'), failed]);
  const url = /http:\S+/.exec(cli.output.stdout)?.[0] as string;
  const connect = (path = '/mcp/main', token = TOKEN) => new HttpClient(url + path, token).handshake();
  return { ...cli, url, connect };
}

/** A daemon with one server, `main`. */
export const daemonFor = (main: object, options?: CliOptions) =>
  startDaemon(['--config', configFile({ mcpServers: { main } })], options);
