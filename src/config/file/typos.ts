import type { Table } from '../fields.js';
import { refuseMisplaced } from '../misplaced.js';
import { ConfigProblem, type KeyPath } from '../problem.js';
import { SETTING_KEYS } from '../settings.js';
import { closestKey, didYouMean } from '../spelling.js';
import { entrySchema } from './entry-schema.js';

const ENTRY_KEYS = [...SETTING_KEYS, ...Object.keys(entrySchema.shape), 'proxy', 'caFile', 'oauth'];

/** Real words, and other programs' keys, that happen to lie one slip away from a key of ours. */
const LOOKALIKES = new Set([
  'model',
  'modes',
  'node',
  'code',
  'comment',
  'enabledTools',
  'transports',
  'extra',
  'auth',
  'oauth2',
]);

const SYNONYMS = new Map(Object.entries({ cmd: 'command', arguments: 'args', environment: 'env' }));

/** A leading mark is how people comment out a key in JSON. */
export function isCommentKey(key: string): boolean {
  return /^[_/#$]/.test(key);
}

/** Other programs' keys are ignored, but a slip in one of ours must not pass as theirs. */
export function refuseEntryTypos(entry: Table, path: KeyPath): void {
  for (const key of Object.keys(entry)) {
    if (ENTRY_KEYS.includes(key) || LOOKALIKES.has(key) || isCommentKey(key)) continue;
    const meant = SYNONYMS.get(key) ?? closestKey(key, ENTRY_KEYS);
    if (meant) throw new ConfigProblem([...path, key], didYouMean(meant));
  }
}

/** Top-level keys that other programs have too. */
const COMMON_KEYS = new Set(['mode', 'includeTools', 'excludeTools']);

export function refuseTopLevelTypos(root: Table): void {
  refuseMisplaced(Object.keys(root).filter((key) => !COMMON_KEYS.has(key) && !isCommentKey(key)));
}
