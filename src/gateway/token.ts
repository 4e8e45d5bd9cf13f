import { hash, randomBytes, randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stateFolder } from '../config/home.js';
import { MoorageError, messageOf } from '../errors.js';
import { objectIn } from '../message/json.js';

const FORMAT_VERSION = 1;

/** What fits in an `Authorization` header. */
const TOKEN_SHAPE = /^[\x21-\x7e]+$/;

export function checkToken(token: unknown, source: string): string {
  if (typeof token === 'string' && TOKEN_SHAPE.test(token)) return token;
  throw new MoorageError(
    'CONFIG_INVALID',
    `${source} must be printable ASCII, without spaces, and not empty`,
  );
}

export function newToken(): string {
  return randomBytes(32).toString('base64url');
}

/** A token has 256 random bits, so a slow hash would add nothing. */
export function hashOf(token: string): string {
  return hash('sha256', token);
}

/** Linking is atomic and never replaces, so of several first runs one wins and all read the same token. */
function create(path: string): void {
  const draft = `${path}.${randomUUID()}`;
  const content = JSON.stringify({ version: FORMAT_VERSION, token: newToken() });
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(draft, `${content}\n`, { mode: 0o600, flush: true });
    linkSync(draft, path);
  } catch (error) {
    if (existsSync(path)) return;
    const remedy = 'Set MOORAGE_HOME to a folder that can be written, or set MOORAGE_TOKEN';
    throw new MoorageError('CONFIG_INVALID', `Cannot store a token: ${messageOf(error)}. ${remedy}`);
  } finally {
    if (existsSync(draft)) rmSync(draft);
  }
}

function read(path: string): string {
  let stored: Readonly<Record<string, unknown>>;
  try {
    stored = objectIn(JSON.parse(readFileSync(path, 'utf8')));
  } catch (error) {
    // A parser's message quotes the file, which holds the secret.
    const problem = error instanceof SyntaxError ? 'it is not JSON' : messageOf(error);
    throw new MoorageError('CONFIG_INVALID', `Cannot read ${path}: ${problem}. Delete it to get a new token`);
  }
  if (stored.version === FORMAT_VERSION) return checkToken(stored.token, `The token in ${path}`);
  throw new MoorageError(
    'CONFIG_INVALID',
    `${path} is not in format version ${FORMAT_VERSION}. Upgrade Moorage, or delete it`,
  );
}

/** `MOORAGE_TOKEN`, else the token in the state folder, which is made on first use. */
export function operatorToken(): string {
  const fromEnvironment = process.env.MOORAGE_TOKEN?.trim();
  if (fromEnvironment) return checkToken(fromEnvironment, 'MOORAGE_TOKEN');
  const path = join(stateFolder(), 'token.json');
  if (!existsSync(path)) create(path);
  return read(path);
}
