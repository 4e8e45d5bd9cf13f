import { z } from 'zod';
import {
  closedObject,
  filledText,
  flag,
  httpUrl,
  listOf,
  mapOf,
  oneOf,
  serverEntry,
  text,
  withoutUndefined,
} from './fields.js';
import { parseOAuth } from './oauth.js';
import { ConfigProblem, check, type KeyPath } from './problem.js';
import { settingsSchema } from './settings.js';
import type { CommandTarget, Settings, UrlTarget } from './types.js';

// A bad name is not quoted: it is often a whole "NAME=secret" or "Name: secret" pair.
const env = mapOf(text.optional()).refine(
  (variables) => Object.keys(variables).every((name) => /^[^=\0]+$/.test(name)),
  'has a name that is empty or holds "=". Write each variable as "NAME": "value".',
);

const headers = mapOf(
  text.regex(/^[\t -~\xa1-\xff]*$/, 'must be one line of Latin-1 text, with plain spaces.'),
).refine(
  (fields) => Object.keys(fields).every((name) => /^[\w!#$%&'*+.^`|~-]+$/.test(name)),
  'has a name that HTTP does not allow. Write each header as "Name": "value".',
);

const proxy = z.custom<string | false>(
  (value) => value === false || httpUrl.safeParse(value).success,
  'must be a URL that starts with http:// or https://, or false.',
);

export const serverSchema = closedObject({
  type: oneOf('stdio', 'http', 'sse'),
  command: filledText,
  args: listOf(text),
  env,
  cwd: filledText,
  url: httpUrl,
  headers,
  proxy,
  caFile: filledText,
  oauth: z.unknown(),
  configFile: filledText,
  disabled: flag,
  unavailable: filledText,
  ...settingsSchema.shape,
}).partial();

export type ParsedServer =
  | { readonly state: 'disabled' }
  | { readonly state: 'unavailable'; readonly reason: string }
  | {
      readonly state: 'ready';
      readonly target: CommandTarget | UrlTarget;
      readonly settings: Partial<Settings>;
    };

/** Validates one `ServerConfig`. `path` ends with the server's name. */
export function parseServer(value: unknown, path: KeyPath): ParsedServer {
  if (!/^(?!\s*$)\P{Cc}+$/u.test(String(path.at(-1)))) {
    throw new ConfigProblem(path, 'needs a name that is not empty and has no control characters.');
  }
  if (check(serverEntry, value, path).disabled === true) return { state: 'disabled' };

  const server = check(serverSchema, value, path);
  const { type, command, args, env, cwd, disabled: _, unavailable, ...rest } = server;
  const { url, headers, proxy, caFile, oauth, configFile, ...given } = rest;
  if (unavailable !== undefined) return { state: 'unavailable', reason: unavailable };

  const settings = withoutUndefined(given);
  const refuse = (needed: string, fields: object): void => {
    const [key] = Object.keys(withoutUndefined(fields));
    if (key)
      throw new ConfigProblem(
        [...path, key],
        `does not fit a server with a "${needed}". Remove one of them.`,
      );
  };
  if (command !== undefined) {
    refuse('command', {
      url,
      headers,
      proxy,
      caFile,
      oauth,
      configFile,
      type: type === 'stdio' ? undefined : type,
    });
    const target: CommandTarget = {
      type: 'stdio',
      command,
      args: args ?? [],
      env: withoutUndefined(env ?? {}),
      cwd,
    };
    return { state: 'ready', target, settings };
  }
  if (url !== undefined) {
    refuse('url', { args, env, cwd, type: type === 'stdio' ? type : undefined });
    const target: UrlTarget = {
      type: 'remote',
      url,
      headers: headers ?? {},
      transport: type as UrlTarget['transport'],
      ...withoutUndefined({ proxy, caFile, configFile, oauth: parseOAuth(oauth, [...path, 'oauth']) }),
    };
    return { state: 'ready', target, settings };
  }
  throw new ConfigProblem(path, 'needs a "command" to start or a "url" to connect to.');
}
