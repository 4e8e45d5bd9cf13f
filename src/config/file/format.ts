import type { Table } from '../fields.js';
import { ConfigProblem } from '../problem.js';

/** Marks a config that Moorage wrote, and which therefore follows no other program's rules. */
export const FORMAT_KEY = 'moorageFormat';
export const FORMAT_VERSION = 1;

export function isOwnFormat(root: Table): boolean {
  if (root[FORMAT_KEY] === undefined) return false;
  if (root[FORMAT_KEY] === FORMAT_VERSION) return true;
  throw new ConfigProblem([FORMAT_KEY], `must be ${FORMAT_VERSION}. Upgrade Moorage to read a newer file.`);
}
