import { execFile, execFileSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { scratch } from '../support/fixture.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

beforeAll(() => void execFileSync('npx', ['tsc', '-p', 'chaos'], { cwd: ROOT }), 120_000);

/** A copy of the build, with one piece of one file replaced. */
function brokenBuild(file, sound, broken) {
  const root = scratch();
  const dist = join(root, 'dist');
  cpSync(join(ROOT, 'dist'), dist, { recursive: true });
  for (const name of ['node_modules', 'package.json']) symlinkSync(join(ROOT, name), join(root, name));
  const code = readFileSync(join(dist, file), 'utf8');
  expect(code, `${file} has changed, and needs a new way to break it`).toContain(sound);
  writeFileSync(join(dist, file), code.replace(sound, broken));
  return dist;
}

function chaos(...args) {
  return new Promise((resolve) => {
    const main = join(ROOT, 'chaos/dist/chaos/main.js');
    const child = execFile(
      process.execPath,
      [main, '--seed', 'sabotage', '--site', 'gateway', ...args],
      (_, stdout, stderr) => resolve({ code: child.exitCode, output: stdout + stderr }),
    );
    onTestFinished(() => void child.kill());
  });
}

// One fault can have several symptoms, so a run goes on until it finds the one that is wanted.
// What is left over or has grown shows only in a lull, so those runs are short.
test.for([
  {
    promise: 1,
    fault: 'an idle timer that runs during calls',
    file: 'pool/connection.js',
    sound: 'this.state = state;',
    broken: "$& if (state === 'busy') this.idleTimer = setTimeout(() => this.close('idle'), 400);",
    evidence: /No fault excuses this failure[\s\S]+idleTimeout/,
  },
  {
    promise: 2,
    fault: 'a stop that never gets to SIGKILL',
    file: 'upstream/process/posix-tree.js',
    sound: 'process.kill(target, signal)',
    broken: "process.kill(target, signal === 'SIGKILL' ? 0 : signal)",
    evidence: /still has \d+ processes/,
    seconds: 12,
  },
  {
    promise: 3,
    fault: 'one connection for all principals',
    file: 'routing/key.js',
    sound: "settings.mode === 'shared'",
    broken: "settings.mode !== 'isolated'",
    evidence: /A call ran in a connection of (ada|ben|local)/,
  },
  {
    promise: 4,
    fault: 'a resend of calls whose outcome is unknown',
    file: 'routing/call.js',
    sound: "error.code === 'REMOTE_SESSION_EXPIRED'",
    broken: "($& || error.outcome === 'unknown')",
    evidence: /Call \d+ ran again/,
  },
  {
    promise: 5,
    fault: 'state that is lost in silence',
    file: 'routing/lost-state.js',
    sound: 'this.reasons.set(owner, reason);',
    broken: '',
    evidence: /lost its state, and was not told/,
  },
  {
    promise: 5,
    fault: 'memory that every session leaks',
    file: 'session/session.js',
    sound: "this.report('session.opened');",
    broken: '$& (globalThis.leaked ??= []).push(Buffer.alloc(2 ** 22));',
    evidence: /The heap of gateway grew/,
    seconds: 6,
  },
  {
    promise: 6,
    fault: 'requests that are parsed and written anew',
    file: 'upstream/stdio-link.js',
    sound: 'send(message) {',
    broken: '$& message = { wire: JSON.stringify(JSON.parse(message.bytes)) };',
    evidence: /came back in/,
  },
])(
  'promise $promise: a chaos run finds $fault',
  async ({ promise, file, sound, broken, evidence, seconds }) => {
    const { code, output } = await chaos(
      '--dist',
      brokenBuild(file, sound, broken),
      '--until',
      evidence.source,
      '--seconds',
      `${seconds ?? 120}`,
    );
    const verdict = output
      .split(/^(?=Promise )/m)
      .find((part) => part.startsWith(`Promise ${promise} BROKEN`));
    expect(verdict, output).toMatch(evidence);
    expect(code).toBe(1);
  },
);
