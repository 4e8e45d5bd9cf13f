import fc from 'fast-check';

/** `FUZZ_SEED` and `FUZZ_RUNS` make a longer search of it. */
export const RUNS = {
  seed: Number(process.env.FUZZ_SEED ?? 7),
  numRuns: Number(process.env.FUZZ_RUNS ?? 300),
};

const space = fc.constantFrom('', '', '', ' ', '\t', '\n', '\r\n  ');
const escapeAll = (text) =>
  `"${text.replace(/[\s\S]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)}"`;

/** The source of one string, plain or with every character escaped. */
export const spelled = (text) => fc.constantFrom(JSON.stringify(text), JSON.stringify(text), escapeAll(text));

const awkward = fc.constantFrom('"', '\\', '{', '}', '[', ']', ',', ':', '"id":1', '\n', 'é', '🦀', '\u2028');
export const string = fc
  .oneof(fc.string({ unit: awkward, maxLength: 6 }), fc.string({ unit: 'binary', maxLength: 6 }))
  .chain(spelled);

export const id = fc.oneof(fc.nat().map(String), fc.constantFrom('9007199254740993', '-1', '1.5e3'), string);

const padded = (source) => fc.tuple(space, source, space).map((parts) => parts.join(''));
const member = (key, value) => fc.tuple(padded(key), padded(value)).map((parts) => parts.join(':'));

/** The source of any JSON value, full of keys that look like an envelope's. */
export const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(id, fc.constantFrom('null', 'true', 'false')),
    fc.array(padded(tie('value')), { maxLength: 3 }).map((items) => `[${items.join(',')}]`),
    fc
      .array(
        member(
          fc.oneof(
            string,
            fc.constantFrom('id', 'progressToken', '_meta', 'params', 'jsonrpc').chain(spelled),
          ),
          tie('value'),
        ),
        { maxLength: 3 },
      )
      .map((members) => `{${members.join(',')}}`),
  ),
}));

/** The source of an object with these members, in any order, spacing and spelling of the keys. */
export function object(entries) {
  return fc
    .tuple(...entries.map(([key, source]) => member(spelled(key), source)))
    .chain((members) => fc.shuffledSubarray(members, { minLength: members.length }))
    .map((members) => `{${members.join(',')}}`);
}
