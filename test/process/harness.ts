import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import type { CommandTarget } from '../../src/config/types.js';
import type { Exit } from '../../src/errors.js';
import { ServerProcess } from '../../src/upstream/process/server-process.js';

const fixture = (name: string) => fileURLToPath(new URL(`../fixtures/process/${name}`, import.meta.url));

export function command(
  command: string,
  args: string[] = [],
  rest: Partial<CommandTarget> = {},
): CommandTarget {
  return { type: 'stdio', command, args, env: {}, cwd: undefined, ...rest };
}

export const sh = (script: string) => command('/bin/sh', ['-c', script]);
export const node = (script: string, rest?: Partial<CommandTarget>) =>
  command(process.execPath, ['-e', script], rest);
/** See fixtures/process/member.js for the plan. */
export const tree = (plan: object) => command(process.execPath, [fixture('member.js'), JSON.stringify(plan)]);

export const stubborn = { ignoreEof: true, ignoreTerm: true };
export const wrappedStubbornTree = tree({ wrapper: true, child: { ...stubborn, child: stubborn } });

/** Starts a server, records what it reports, and stops it when the test ends. */
export function start(target: CommandTarget, inheritEnv = false) {
  const chunks: Buffer[] = [];
  const logs: [string, string][] = [];
  const endings: { exit: Exit; failure: string | undefined; stdout: string }[] = [];
  const stdout = () => Buffer.concat(chunks).toString();
  const server = new ServerProcess(
    target,
    { inheritEnv },
    {
      stdout: (chunk) => chunks.push(chunk),
      log: (line, source) => logs.push([line, source]),
      ended: (exit, failure) => endings.push({ exit, failure, stdout: stdout() }),
    },
  );
  onTestFinished(() => server.stop());
  return {
    server,
    pid: server.pid as number,
    stdout,
    logs,
    endings,
    async firstLine() {
      await expect.poll(stdout).toContain('\n');
      return JSON.parse(stdout().split('\n')[0]);
    },
    async ending() {
      await expect.poll(() => endings).toHaveLength(1);
      return endings[0];
    },
  };
}

/** Starts another process that hosts `targets`, as the leader of its own group. */
export function startHost(targets: CommandTarget[], shellSetup = ':') {
  const args = [process.execPath, fixture('host.js'), JSON.stringify(targets)];
  const host = spawn('/bin/sh', ['-c', `${shellSetup}; exec "$@"`, 'sh', ...args], { detached: true });
  const lines = createInterface({ input: host.stdout })[Symbol.asyncIterator]();
  onTestFinished(() => void host.kill('SIGKILL'));
  return {
    host,
    pid: host.pid as number,
    closed: once(host, 'close'),
    tell: (name: string) => host.stdin.write(`${name}\n`),
    next: async () => JSON.parse((await lines.next()).value),
  };
}

export async function timed(work: Promise<unknown>) {
  const before = performance.now();
  await work;
  return performance.now() - before;
}
