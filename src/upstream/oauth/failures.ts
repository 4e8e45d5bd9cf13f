import { MoorageError, messageOf } from '../../errors.js';
import type { Account } from './account.js';

const MAX_REASON_LENGTH = 400;

function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** The command that makes this very login. */
function loginCommand({ server, target, oauth, principal }: Account, scope: string | undefined): string {
  const command = (...words: string[]): string => {
    if (principal !== undefined) words.push('--principal', principal);
    if (scope !== undefined) words.push('--scope', scope);
    return `moorage login ${words.map(shellWord).join(' ')}`;
  };
  if (target.configFile) return `Run: ${command(server, '--config', target.configFile)}`;
  // A URL says nothing of these settings, and its query may hold a secret.
  const isBare = Object.keys({ ...oauth, ...target.headers }).length === 0 && !target.proxy && !target.caFile;
  if (isBare && !new URL(target.url).search) return `Run: ${command(target.url)}`;
  return `Pass onAuthorize to createPool, or put its entry in a FILE and run: ${command(server, '--config', 'FILE')}`;
}

/** `scope` is what the server wants beyond the present login. */
export function loginRequired(account: Account, scope?: string): MoorageError {
  const need = scope === undefined ? 'a login' : 'a login with more permissions';
  return new MoorageError(
    'LOGIN_REQUIRED',
    `Server "${account.server}" needs ${need}. ${loginCommand(account, scope)}`,
  );
}

/** Never quotes a response that could not be parsed: it may hold a token. */
function reasonOf(error: unknown): string {
  const { name, code, status } = Object(error) as { name?: string; code?: string; status?: number };
  const message = messageOf(error);
  if (name === 'SyntaxError' || name === 'ZodError' || message.includes('Invalid OAuth error response')) {
    return 'the authorization server gave an answer that is not valid OAuth';
  }
  if (name === 'RegistrationRejectedError') {
    const said = /"error(?:_description)?"\s*:\s*"([^"]*)"(?![\s\S]*"error_description")/.exec(
      message.slice(0, 2000),
    );
    return `it refused to register a client (${said?.[1] ?? `HTTP ${status}`}). Set "oauth.clientId", or an Authorization header`;
  }
  return name === 'OAuthError' && code !== message ? `${code}: ${message}` : message;
}

function loginFailed(account: Account, error: unknown): MoorageError {
  if (error instanceof MoorageError) return error;
  const reason = reasonOf(error)
    .slice(0, MAX_REASON_LENGTH)
    .replace(/\p{C}+/gu, ' ');
  return new MoorageError('LOGIN_FAILED', `Cannot log in to server "${account.server}": ${reason}`);
}

/** Whatever `work` throws comes out as a `MoorageError`. */
export async function explained<T>(account: Account, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw loginFailed(account, error);
  }
}
