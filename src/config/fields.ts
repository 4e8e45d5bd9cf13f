import { z } from 'zod';
import { closestKey, didYouMean } from './spelling.js';

export type Table = Readonly<Record<string, unknown>>;

export function isTable(value: unknown): value is Table {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Passes the object through uncopied, so a key such as `__proto__` stays an ordinary key. */
export function table(expected: string): z.ZodType<Table> {
  return z.custom<Table>(isTable, `must be ${expected}.`);
}

/** An object that refuses unknown keys, and says which key was probably meant. */
export function closedObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== 'unrecognized_keys') return 'must be an object.';
      const meant = closestKey(String(issue.keys[0]), known);
      return meant ? didYouMean(meant) : `is not a known key. The keys here are: ${known.join(', ')}.`;
    },
  });
}

export function oneOf<const Choice extends string>(...choices: Choice[]): z.ZodType<Choice> {
  return z.enum(choices, `must be ${choices.map((choice) => `"${choice}"`).join(' or ')}.`);
}

export function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.array(item, 'must be a list, such as ["a", "b"].');
}

export function mapOf<Value>(value: z.ZodType<Value>): z.ZodType<Record<string, Value>> {
  return z.record(z.string(), value, 'must be an object of names and their values.');
}

/** A copy without the keys whose value is undefined, so that spreading it overrides only what is set. */
export function withoutUndefined<T extends object>(object: T): { [K in keyof T]: Exclude<T[K], undefined> } {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as never;
}

export const flag = z.boolean('must be true or false, without quotes.');

export const text = z
  .string('must be text, in quotes.')
  .refine((value) => !value.includes('\0'), 'must not hold a NUL character.');

export const filledText = text.refine((value) => value.trim() !== '', 'must not be empty.');

export const httpUrl = text.refine(
  (value) => /^https?:\/\//i.test(value) && URL.canParse(value),
  'must be a URL that starts with http:// or https://.',
);

export const serverTable = table('an object of servers by name, such as { "files": { "command": "npx" } }');

export const serverEntry = table('an object with a "command" or a "url"');
