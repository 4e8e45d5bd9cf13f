import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ServerLog } from '../../src/upstream/process/server-log.js';
import { Secrets } from '../../src/upstream/secrets.js';

function logFor(env: Record<string, string> = {}) {
  const lines: string[] = [];
  return { lines, log: new ServerLog(new Secrets(env, []), (line) => lines.push(line)) };
}

test('decodes characters that arrive a byte at a time, and splits on any line end', () => {
  const { log, lines } = logFor();
  for (const byte of Buffer.from('é😀\r\n\n10%\r20%\nlast')) log.addStderr(Buffer.of(byte));
  expect(lines).toEqual(['é😀', '10%', '20%']);
  expect(log.stderrEnd).toBe('é😀\n10%\n20%\nlast');
});

test('cuts long noise short, between characters', () => {
  const { log, lines } = logFor();
  log.addNoise(`a${'😀'.repeat(1e6)}`);
  expect(lines).toEqual([`a${'😀'.repeat(999)}…`]);
});

test('the tail hides a secret that is half written', () => {
  const { log } = logFor({ TOKEN: 'abcdefghij' });
  log.addStderr(Buffer.from('using abcdefg'));
  expect(log.stderrEnd).toBe('using ***');
});

test('no chunking or line length lets a secret out, or loses other text', () => {
  const text = ' SECRET-VALUE db://user:PASSWORD@host ';
  const property = fc.property(
    fc.integer({ min: 1700, max: 2050 }),
    fc.integer({ min: 1, max: 4000 }),
    (before, size) => {
      const { log, lines } = logFor({ TOKEN: 'SECRET-VALUE' });
      const line = 'x'.repeat(before) + text + 'y'.repeat(3000);
      const bytes = Buffer.from(line);
      for (let at = 0; at < bytes.length; at += size) log.addStderr(bytes.subarray(at, at + size));
      log.endStderr();
      expect(lines.join('')).toBe(`${'x'.repeat(before)} *** db://user:***@host ${'y'.repeat(3000)}`);
      log.addNoise(line);
      expect(lines.at(-1)).not.toMatch(/[A-Z]/);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([
  [{ GITHUB_TOKEN: 'a.b+c(d' }, 'sent a.b+c(d', 'sent ***'],
  [{ apiKey: 'abcd', DB_PASS: 'abcdefgh' }, 'abcdefgh abcd', '*** ***'],
  [{ AUTH_HEADER: 'Bearer abcdef' }, 'bad token abcdef', 'bad token ***'],
  [{ PASSWORD: 'a"b c' }, '{"p":"a\\"b c"} ?p=a%22b%20c', '{"p":"***"} ?p=***'],
  [{ PRIVATE_KEY: 'first-line\nsecond-line' }, 'second-line', '***'],
  [{ DATABASE_URL: 'pg://me:p%40ss1@db/x' }, 'denied p@ss1', 'denied ***'],
  [{ SECRET: 'lone\ud800' }, 'lone\ud800', '***'],
  [{}, 'redis://:p@ss@host:6379/0 http://host:80/a@b', 'redis://:***@host:6379/0 http://host:80/a@b'],
  [
    { USE_AUTH: 'true', TOKEN: '1', PWD: '/work', TOKEN_FILE: '/run/t' },
    'true 1 /work /run/t',
    'true 1 /work /run/t',
  ],
])('masks with %j', (env, text, masked) => {
  expect(new Secrets(env, []).mask(text)).toBe(masked);
});

test('learns the password of a URL among the arguments', () => {
  expect(new Secrets({}, ['pg://me:hunter2@db']).mask('denied: hunter2')).toBe('denied: ***');
});
