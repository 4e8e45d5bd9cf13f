import { readFileSync } from 'node:fs';
import { MoorageError, messageOf } from '../../errors.js';
import type { KeyPath } from '../problem.js';

/** A parsed file that remembers where its keys are. */
export interface Document {
  readonly value: unknown;
  /** The line of the key, or of its nearest parent that the file has. */
  lineOf(path: KeyPath): number;
}

/** `where` is a file, or `file:line`, or `file:line:column`. */
export function fileError(where: string, message: string): MoorageError {
  return new MoorageError('CONFIG_INVALID', `${where}: ${message}`);
}

const READ_FAILURES: Readonly<Record<string, string>> = {
  ENOENT: 'There is no such file. Check the path.',
  EISDIR: 'This is a folder. Name the file in it.',
  EACCES: 'The file cannot be read. Check its permissions.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'The file is not UTF-8. Save it with that encoding.',
};

export function readText(file: string, options: { ignoreBOM?: boolean } = {}): string {
  try {
    return new TextDecoder('utf-8', { ...options, fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw fileError(file, READ_FAILURES[String((error as NodeJS.ErrnoException).code)] ?? messageOf(error));
  }
}

const PASTING_ACCIDENTS: readonly (readonly [RegExp, string])[] = [
  [/^```/, 'Remove the ``` lines, which came with text copied from a page.'],
  [/^\s*\u00a0/, 'This is a non-breaking space. Type a plain one.'],
  [/^\s*[\u2018\u2019\u201c\u201d]/, 'This is a curly quote. Type a straight one.'],
];

/** The cause of a syntax error, where the text that follows it looks right but is not. */
export function pastingAdvice(rest: string): string | undefined {
  return PASTING_ACCIDENTS.find(([sign]) => sign.test(rest))?.[1];
}
