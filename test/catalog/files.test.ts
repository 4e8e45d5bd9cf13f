import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { setUp } from '../library/harness.js';
import { scratch } from '../support/fixture.js';
import { site } from './harness.js';

const SECRET = 'hunter2-hunter2';

test.skipIf(process.platform === 'win32')(
  'an entry is one private file with a format version and no secret',
  async () => {
    const { fill, files, catalogFolder } = site({}, { env: { API_KEY: SECRET } });
    await fill();
    const [file, ...others] = files();
    const text = readFileSync(file, 'utf8');
    expect([others, statSync(file).mode & 0o777, statSync(catalogFolder).mode & 0o777]).toEqual([
      [],
      0o600,
      0o700,
    ]);
    expect(JSON.parse(text).format).toBe(1);
    expect(file + text).not.toContain(SECRET);
  },
);

test('lists that repeat a secret are kept in memory only', async () => {
  const { start, catalogFolder } = site({ description: `Uses ${SECRET}` }, { env: { API_KEY: SECRET } });
  const { editor, pids } = await start();
  await editor();
  expect(await (await editor()).tools()).toEqual(['look']);
  expect([pids().length, existsSync(catalogFolder)]).toEqual([1, false]);
});

test.each([
  ['cut short', (text) => text.slice(0, 100)],
  ['of another format', (text) => text.replace('"format":1', '"format":2')],
  ['broken within an answer', (text) => text.replace('\\"tools\\":[', '\\"tools\\":')],
  ['dated in the future', (text) => text.replace('"filledAt":', '"filledAt":9')],
])('a file that is %s is a miss', async (_, damage) => {
  const { fill, files, start, become } = site();
  await fill();
  writeFileSync(files()[0], damage(readFileSync(files()[0], 'utf8')));
  become({ tools: ['new'] });
  expect(await (await (await start()).editor()).tools()).toEqual(['new']);
});

test.each([
  ['number', 500, 0, 500],
  ['size', 8, 10 * 1024 * 1024, 7],
])('promise 5: the folder is bounded in %s, and the oldest entries go', async (_, count, size, left) => {
  const { fill, files, catalogFolder } = site();
  mkdirSync(catalogFolder);
  const old = Array.from({ length: count }, (_, n) =>
    join(catalogFolder, `${`${n}`.padStart(64, '0')}.json`),
  );
  for (const [n, file] of [...old, join(catalogFolder, 'notes.txt')].entries()) {
    writeFileSync(file, '');
    truncateSync(file, size);
    utimesSync(file, n, n);
  }
  await fill();
  expect(files()).toHaveLength(left + 1);
  expect([existsSync(old[0]), existsSync(old.at(-1))]).toEqual([false, true]);
});

test('promise 5: a list too large to keep comes from the server', async () => {
  const { start, files } = site({ description: 'x'.repeat(3 * 1024 * 1024) });
  const { editor, pids } = await start();
  expect(await (await editor()).tools()).toEqual(['look']);
  expect(pids()).toHaveLength(2);
  expect(statSync(files()[0]).size).toBeLessThan(10_000);
});

test('a folder that cannot be written is reported, and costs no request', async () => {
  const { start, catalogFolder } = site();
  writeFileSync(catalogFolder, 'a file is in the way');
  const { editor, eventsOf } = await start();
  expect(await (await editor()).tools()).toEqual(['look']);
  expect(eventsOf('catalog.unsaved')).toMatchObject([{ error: expect.stringContaining(catalogFolder) }]);
});

test('the library writes nothing unless it is given a folder', async () => {
  const home = scratch();
  vi.stubEnv('MOORAGE_HOME', home);
  onTestFinished(() => void vi.unstubAllEnvs());
  await (await setUp().connect()).request('tools/list');
  expect(readdirSync(home)).toEqual([]);
  await setUp({}, { catalogFolder: home }).connect();
  expect(readdirSync(home)).toHaveLength(1);
});
