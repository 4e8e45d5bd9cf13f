import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from 'vitest';

const cwd = fileURLToPath(new URL('../../../examples', import.meta.url));
const run = (program, ...args) => promisify(execFile)(program, args, { cwd });

beforeAll(() => run('npm', 'ci', '--ignore-scripts', '--prefer-offline'), 180_000);

test.for(['vercel-ai.js', 'strands.js'])("%s keeps each chat's state between its requests", async (file) => {
  const { stdout } = await run(process.execPath, file);
  expect(stdout).toBe('The total is 2.\nThe total is 40.\nThe total is 5.\n');
});
