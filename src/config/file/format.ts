import { z } from 'zod';
import { filledText, listOf, type Table } from '../fields.js';
import { check } from '../problem.js';

/** Marks a config that Moorage wrote, and which therefore follows no other program's rules. */
export const FORMAT_KEY = 'moorageFormat';
export const FORMAT_VERSION = 1;

export const formatSchema = z.object({
  [FORMAT_KEY]: z.literal(FORMAT_VERSION, `must be ${FORMAT_VERSION}. Upgrade Moorage to read a newer file.`),
  include: listOf(filledText).optional(),
});

/** Undefined for another program's file. */
export function readOwnFormat(root: Table): z.output<typeof formatSchema> | undefined {
  return root[FORMAT_KEY] === undefined ? undefined : check(formatSchema, root, []);
}
