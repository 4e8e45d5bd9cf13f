import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const SRC = fileURLToPath(new URL('../src', import.meta.url));

/** Top first. Folders on one row do not import each other. `base` is every other file directly in src/. */
const LAYERS = [
  ['index'],
  ['cli'],
  ['gateway'],
  ['temporal', 'browser'],
  ['library'],
  ['session'],
  ['routing'],
  ['upstream'],
  ['pool'],
  ['message', 'config'],
  ['base'],
];

function partOf(file) {
  if (file.includes(sep)) return file.split(sep)[0];
  return /^index\.[jt]s$/.test(file) ? 'index' : 'base';
}

const depthOf = (file) => LAYERS.findIndex((layer) => layer.includes(partOf(file)));
const files = readdirSync(SRC, { recursive: true }).filter((file) => file.endsWith('.ts'));
const imports = files.flatMap((file) =>
  [...readFileSync(join(SRC, file), 'utf8').matchAll(/\b(?:from |import |import\()'([^']+)'/g)].map(
    ([, name]) => ({ file, name, target: name.startsWith('.') ? join(dirname(file), name) : undefined }),
  ),
);

test('every folder has its place in the layout', () => {
  expect(files.filter((file) => depthOf(file) < 0)).toEqual([]);
});

test('imports point down, never up', () => {
  const crossing = imports.filter(({ file, target }) => target && partOf(target) !== partOf(file));
  expect(crossing).not.toEqual([]);
  expect(crossing.filter(({ file, target }) => depthOf(target) <= depthOf(file))).toEqual([]);
});

test('the pool knows nothing of MCP or I/O', () => {
  const fromPool = imports.filter(({ file }) => partOf(file) === 'pool');
  expect(fromPool).not.toEqual([]);
  expect(fromPool.filter(({ target }) => !target || !['pool', 'base'].includes(partOf(target)))).toEqual([]);
});
