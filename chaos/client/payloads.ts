import type { Random } from '../random.js';

/** These survive `JSON.parse` and `JSON.stringify`, as the library's must. */
const VALUES = [
  '"plain"',
  '"é 漢字 🚢 \u2028 \\"quoted\\" \\\\ \\n \\ud800"',
  '{"id":1,"jsonrpc":"2.0","result":{"id":"1"},"_meta":{"progressToken":1}}',
  '"\\"id\\":7}"',
  `${'['.repeat(40)}null${']'.repeat(40)}`,
];
/** These pass only where bytes are relayed. */
const SPELLINGS = ['9007199254740993', '-0.0', '1E400', '1.10', '"\\u0061\\/"', '{ "b" : 1,\t"1" : 2 }'];
const ALL = [...VALUES, ...SPELLINGS];
/** Spans several chunks of any pipe, so that some character is split. */
const LARGE = `"${'🚢é'.repeat(30_000)}"`;

export function payloadFor(random: Random, isParsed: boolean): string {
  const choices = isParsed ? VALUES : ALL;
  return `[${random.pick(choices)},${random.chance(0.2) ? LARGE : random.pick(choices)}]`;
}
