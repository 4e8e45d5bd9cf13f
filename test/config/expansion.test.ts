import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Expander } from '../../src/config/file/variables.js';
import { RUNS } from '../message/json.js';

const anything = fc.string({
  unit: fc.constantFrom('$', '{', '}', ':-', 'env:', 'SET', '$&', '\\', '\n', '🦀'),
  maxLength: 8,
});
const plain = fc.string({ unit: fc.constantFrom('a', ' ', '-', ':', '/', 'é', '\\'), maxLength: 4 });
const reference = (body: string) => `\${${body}}`;

/** Each piece is its source and, given the value of SET, what it stands for. Undefined is an obstacle. */
const piece = fc.oneof(
  plain.map((text) => [text, () => text]),
  plain.map((text) => [reference(`UNSET:-${text}`), () => text]),
  plain.map((text) => [reference(`SET:-${text}`), (set) => set || text]),
  fc.constantFrom(
    [reference('SET'), (set) => set],
    [reference('env:SET'), (set) => set],
    [reference(`UNSET:-${reference('SET')}`), (set) => set],
    [`$${reference('SET')}`, () => reference('SET')],
    [reference('workspaceFolder'), () => '/project'],
    [reference('UNSET'), () => undefined],
    [reference('constructor'), () => undefined],
    [reference('input:key'), () => undefined],
  ),
);

const expanderWith = (SET: string) =>
  new Expander({ env: { SET }, home: '/home', workspace: '/project', dialect: 'other' });

test("a template expands piece by piece, and a variable's value is never expanded again", () => {
  const property = fc.property(fc.array(piece, { maxLength: 6 }), anything, (pieces, set) => {
    const expander = expanderWith(set);
    const expanded = expander.text(pieces.map(([source]) => source).join(''), ['args', 0]);
    const meanings = pieces.map(([, meaning]) => meaning(set));
    expect(expander.obstacles.size > 0).toBe(meanings.includes(undefined));
    if (expander.obstacles.size === 0) expect(expanded).toBe(meanings.join(''));
  });
  fc.assert(property, RUNS);
});

test('any text can be written literally, by escaping its openings', () => {
  const property = fc.property(anything, (text) => {
    expect(expanderWith('value').text(text.split('${').join('$${'), ['args', 0])).toBe(text);
  });
  fc.assert(property, RUNS);
});
