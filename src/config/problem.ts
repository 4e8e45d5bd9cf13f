import type { z } from 'zod';
import { MoorageError } from '../errors.js';

export type KeyPath = readonly (string | number)[];

/** A mistake at one key. Its message never holds a value, since any value may be a secret. */
export class ConfigProblem extends MoorageError {
  readonly path: KeyPath;

  constructor(path: KeyPath, complaint: string) {
    super('CONFIG_INVALID', `${formatPath(path)} ${complaint}`);
    this.path = path;
  }
}

/** Returns the parsed value, or throws the first problem in it. `path` says where the value is. */
export function check<Output>(schema: z.ZodType<Output>, value: unknown, path: KeyPath): Output {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const issue = result.error.issues[0] as z.core.$ZodIssue;
  const key = issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
  throw new ConfigProblem([...path, ...(issue.path as KeyPath), ...key], issue.message);
}

export function formatPath(path: KeyPath): string {
  const steps = path.map((key) =>
    typeof key === 'string' && /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`,
  );
  return steps.join('').replace(/^\./, '') || 'The config';
}
