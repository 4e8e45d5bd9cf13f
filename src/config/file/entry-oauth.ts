import { messageOf } from '../../errors.js';
import { filledText, isTable, type Table } from '../fields.js';
import { oauthSchema } from '../oauth.js';
import { ConfigProblem, check, type KeyPath } from '../problem.js';
import { closestKey, didYouMean } from '../spelling.js';
import { type FileContext, resolvePath } from './context.js';
import { readText } from './document.js';
import { isCommentKey } from './typos.js';
import type { Expander } from './variables.js';

const KEYS = [...Object.keys(oauthSchema.shape), 'privateKeyFile'];

/** Cursor's and Codex's names, and OAuth's own. */
const SYNONYMS = new Map(
  Object.entries({
    CLIENT_ID: 'clientId',
    client_id: 'clientId',
    CLIENT_SECRET: 'clientSecret',
    client_secret: 'clientSecret',
    callback_port: 'callbackPort',
    callback_url: 'redirectUri',
    redirect_uri: 'redirectUri',
    grantType: 'grant',
    grant_type: 'grant',
    scope: 'scopes',
  }),
);

/** An entry's OAuth settings under Moorage's names, not yet validated. Cursor keeps them under `auth`. */
export function readOAuth(raw: Table, path: KeyPath, expander: Expander, context: FileContext): unknown {
  const section = raw.oauth === undefined && isTable(raw.auth) && 'CLIENT_ID' in raw.auth ? 'auth' : 'oauth';
  const given = raw[section];
  if (given === false || (isTable(given) && given.enabled === false)) return false;

  // Codex keeps the scopes beside the URL.
  const fields = { ...(Array.isArray(raw.scopes) && { scopes: raw.scopes }), ...(isTable(given) && given) };
  const oauth: Record<string, unknown> = {};
  for (const [name, template] of Object.entries(fields)) {
    const key = ownKey(name, [...path, section]);
    if (key === undefined) continue;
    const expand = (value: unknown): unknown =>
      typeof value === 'string' ? expander.text(value, [section, name], { isValue: true }) : value;
    const value = Array.isArray(template) ? template.map(expand) : expand(template);
    if (value !== null && value !== '') oauth[key] = value;
  }

  if (typeof oauth.scopes === 'string') oauth.scopes = oauth.scopes.split(/\s+/).filter(Boolean);
  if (typeof oauth.callbackPort === 'string') oauth.callbackPort = Number(oauth.callbackPort);
  const { privateKeyFile, ...settings } = oauth;
  if (privateKeyFile !== undefined) {
    const file = check(filledText, privateKeyFile, [...path, section, 'privateKeyFile']);
    try {
      settings.privateKey = readText(resolvePath(file, context));
    } catch (error) {
      expander.obstacles.add(`privateKeyFile ${messageOf(error)}`);
    }
  }
  return Object.keys(settings).length > 0 ? settings : undefined;
}

/** Undefined for another program's key. A slip in one of ours must not pass as theirs. */
function ownKey(name: string, path: KeyPath): string | undefined {
  if (KEYS.includes(name)) return name;
  if (SYNONYMS.has(name) || isCommentKey(name)) return SYNONYMS.get(name);
  const meant = closestKey(name, KEYS);
  if (meant) throw new ConfigProblem([...path, name], didYouMean(meant));
  return undefined;
}
