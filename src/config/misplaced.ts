import { ConfigProblem } from './problem.js';
import { moorageSchema, SETTING_KEYS } from './settings.js';
import { closestKey, didYouMean } from './spelling.js';

/** Throws if one of these top-level keys is a setting, which would do nothing there. Any other key may be someone else's. */
export function refuseMisplaced(keys: readonly string[]): void {
  for (const key of keys) {
    if (key !== 'moorage' && closestKey(key, ['moorage']))
      throw new ConfigProblem([key], didYouMean('moorage'));
    if (Object.hasOwn(moorageSchema.shape, key)) throw new ConfigProblem([key], 'belongs under "moorage".');
    if (SETTING_KEYS.includes(key)) {
      throw new ConfigProblem([key], 'belongs in a server\'s entry, or under "defaults" in "moorage".');
    }
  }
}
