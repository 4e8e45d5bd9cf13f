import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const FIXTURE = fileURLToPath(new URL('../fixtures/server.js', import.meta.url));

/** A folder that is removed when the test ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'moorage-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A config entry for the fixture server, and that server's own record of what it received. */
export function fixture(settings = {}, ...flags) {
  const record = join(scratch(), 'record');
  const received = () => {
    const lines = existsSync(record) ? readFileSync(record, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((entry) => {
      const line = entry.slice(entry.indexOf(' ') + 1);
      return { pid: Number.parseInt(entry, 10), line, ...JSON.parse(line) };
    });
  };
  return {
    config: {
      command: process.execPath,
      args: [FIXTURE, ...flags],
      ...settings,
      env: { RECORD: record, ...settings.env },
    },
    received,
    /** Every process that has been sent anything, oldest first. */
    pids: () => [...new Set(received().map(({ pid }) => pid))],
    calls: (tool) =>
      received().filter(({ method, params }) => method === 'tools/call' && params.name === tool),
  };
}

export const textOf = (result) => result.content[0].text;
export const jsonOf = (result) => JSON.parse(textOf(result));
