import { isStrictScopeSuperset } from '@modelcontextprotocol/client';
import { housekeepingTimer, type Timer } from '../../time.js';
import { type Account, isUnattended } from './account.js';
import { type Demand, provokeDemand } from './discovery.js';
import { explained } from './failures.js';
import { type AuthorizeHook, LOGIN_TIMEOUT } from './hook.js';
import { type LockOptions, onceAmongAll, withLock } from './lock.js';
import { beginLogin } from './login.js';
import { answerIn, Loopback } from './loopback.js';
import { renewRefused } from './tokens.js';

export interface PromptOptions extends LockOptions {
  readonly hook: AuthorizeHook;
  readonly demand: Demand;
  /** Whether the login that somebody else made meanwhile will do. */
  readonly isDone: () => boolean;
}

/** The redirect URI, if it leads to the hook's own program. The settings may name that by another host or prefix. */
function redirectToHook({ oauth }: Account, { redirectUri: offered }: AuthorizeHook): string | undefined {
  if (offered === undefined || oauth.callbackPort !== undefined) return undefined;
  const uri = oauth.redirectUri ?? offered;
  return uri.endsWith(new URL(offered).pathname) ? uri : undefined;
}

async function prompt(account: Account, { hook, demand, signal }: PromptOptions): Promise<void> {
  const loopback = new Loopback();
  const over = new AbortController();
  let timer: Timer;
  try {
    const redirectUri = redirectToHook(account, hook) ?? (await loopback.open(account));
    const { url, state, finish } = await beginLogin(account, redirectUri, demand);
    signal?.throwIfAborted();
    await new Promise<void>((resolve, reject) => {
      timer = housekeepingTimer(LOGIN_TIMEOUT, () =>
        reject(new Error('nobody finished the login within 10 minutes')),
      );
      signal?.addEventListener('abort', () => reject(signal.reason), { signal: over.signal });
      // The browser and the hook may both bring the answer, and a reloaded page brings it twice.
      let finishing: Promise<void> | undefined;
      const arrive = (params: URLSearchParams): Promise<void> => {
        finishing ??= finish(params);
        finishing.then(resolve, reject);
        return finishing;
      };
      loopback.expect(state, arrive);

      const ask = async (): Promise<void> => {
        const { server, principal } = account;
        const returned = await hook({
          server,
          principal,
          url,
          redirectUri,
          signal: over.signal,
          finish: arrive,
        });
        const answer = answerIn(String(returned));
        if (answer) await arrive(answer);
        else if (!loopback.isListening && !finishing) {
          throw new Error(
            'with this "oauth.redirectUri", onAuthorize must return the URL that the browser came back to',
          );
        }
      };
      ask().catch(reject);
    });
  } finally {
    clearTimeout(timer);
    over.abort();
    loopback.close();
  }
}

/**
 * Both steps of a login, with a hook in between. Among all processes one person is asked at a time,
 * under a lock of its own, so that the present tokens can still be renewed meanwhile.
 * The wait does not keep the program alive: whoever still wants the login does.
 */
export function promptForLogin(account: Account, options: PromptOptions): Promise<void> {
  const work = (): Promise<void> => explained(account, () => prompt(account, options));
  return onceAmongAll(`${account.file.path}.prompt`, options.isDone, work, {
    ...options,
    isDispensable: true,
  });
}

/** Logs in whether or not there is a login, asking for `scope` besides what the server demands. */
export function logInNow(
  account: Account,
  scope: string | undefined,
  options: Pick<PromptOptions, 'hook' | 'onWait'>,
): Promise<void> {
  return explained(account, async () => {
    const heard = await provokeDemand(account);
    const demand = { ...heard, extraScope: scope };
    if (isUnattended(account)) return withLock(account.file.path, () => renewRefused(account, demand));
    // A login that ended during the wait for the lock will do.
    const before = account.file.read()?.madeAt;
    const isDone = (): boolean => {
      const login = account.file.read();
      return (
        login?.tokens !== undefined && login.madeAt !== before && !isStrictScopeSuperset(scope, login.scope)
      );
    };
    await promptForLogin(account, { ...options, demand, isDone });
  });
}
