import fc from 'fast-check';
import { expect, test } from 'vitest';
import { List } from '../../src/list.js';
import { IdTable } from '../../src/upstream/id-table.js';

/** `null` adds; a number removes one of the things added so far, perhaps again. */
const steps = fc.array(fc.option(fc.nat(), { freq: 2 }), { maxLength: 150, size: 'max' });
const check = (run) => fc.assert(fc.property(steps, run), { seed: 7, numRuns: 60 });

test('a List keeps order and size as a Set does, and a second removal does nothing', () => {
  check((picks) => {
    const list = new List();
    const model = new Set();
    const entries = [];
    for (const pick of picks) {
      if (pick === null) {
        model.add(entries.length);
        entries.push(list.add(entries.length));
      } else {
        const index = pick % entries.length;
        expect(list.remove(entries[index])).toBe(model.delete(index));
      }
      expect([list.size, ...list]).toEqual([model.size, ...model]);
    }
  });
});

test('promise 3: an IdTable finds what a Map does, and never gives an id twice', () => {
  check((picks) => {
    const table = new IdTable();
    const model = new Map();
    const ids = [0];
    for (const pick of picks) {
      if (pick === null) {
        const id = table.add(ids.length);
        expect(id).toBeGreaterThan(ids.at(-1));
        model.set(id, ids.length);
        ids.push(id);
      } else {
        const id = ids[pick % ids.length];
        expect(table.take(id)).toBe(model.get(id));
        model.delete(id);
      }
      expect(table.keys()).toEqual([...model.keys()]);
    }
    const probes = [-1, 1.5, Number.NaN, Infinity, ...Array(ids.at(-1) + 300).keys()];
    expect(probes.map((id) => table.get(id))).toEqual(probes.map((id) => model.get(id)));
  });
});

test('promise 5: one request that stays does not make an IdTable grow as others pass', () => {
  const table = new IdTable();
  const staying = table.add('stays');
  for (let n = 0; n < 10_000; n++) table.take(table.add('passes'));
  expect(table.get(staying)).toBe('stays');
  expect(table.ids).toHaveLength(8);
});
