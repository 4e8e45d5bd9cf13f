import { isStrictScopeSuperset } from '@modelcontextprotocol/client';
import { MINUTE, SECOND } from '../../config/quantities.js';
import { atMost } from '../../time.js';
import { type Account, isUnattended } from './account.js';
import type { Challenge, LoginContext } from './authorizer.js';
import { demandIn } from './discovery.js';
import { explained, loginRequired } from './failures.js';
import type { AuthorizeHook } from './hook.js';
import { onceAmongAll } from './lock.js';
import { promptForLogin } from './prompt.js';
import { renew, renewRefused } from './tokens.js';

const MAX_PROMPTS_A_MINUTE = 3;
const CLOSE_LIMIT = 5 * SECOND;

/** Gets one link a better token than the one that it has, troubling a person only as the last resort. */
export class Recovery {
  readonly #account: Account;
  readonly #context: LoginContext;
  readonly #closed = new AbortController();
  readonly #renewals = new Set<Promise<void>>();
  #promptedAt: number[] = [];
  #waitsForPerson = 0;
  #lastWaitEndedAt = -Infinity;

  constructor(account: Account, context: LoginContext) {
    this.#account = account;
    this.#context = context;
  }

  /** Replaces an access token that is about to expire. */
  renewAhead(access: string): Promise<void> {
    const { file } = this.#account;
    return this.#underLock(
      () => file.read()?.tokens?.access !== access || Date.now() < (file.read()?.tokens?.renewAt ?? Infinity),
      async () => {
        const login = file.read();
        if (login) await renew(this.#account, login);
      },
    );
  }

  /** As `Authorizer.challenged`. */
  async answer({ status, wwwAuthenticate, refused, isFarewell }: Challenge): Promise<boolean> {
    const account = this.#account;
    const demand = demandIn(wwwAuthenticate);
    const isStepUp = demand?.error === 'insufficient_scope';
    if (!demand || (status !== 401 && !isStepUp)) return false;

    const lacksScope = (): boolean =>
      isStepUp && isStrictScopeSuperset(demand.scope, account.file.read()?.scope);
    const isDone = (): boolean => {
      const tokens = account.file.read()?.tokens;
      return tokens !== undefined && `Bearer ${tokens.access}` !== refused && !lacksScope();
    };
    if (isDone()) return true;
    const tokens = account.file.read()?.tokens;
    // A scope that was asked for and not granted is not asked for again.
    if (isStepUp && tokens && !lacksScope()) return false;

    if (isUnattended(account) || (tokens?.refresh !== undefined && !isStepUp)) {
      const hasMoved = (): boolean => account.file.read()?.tokens?.expiresAt !== tokens?.expiresAt;
      await this.#underLock(isDone, () => renewRefused(account, demand));
      // An authorization server may hand out the same token again, with a new lease of life.
      if (isDone() || (!isStepUp && account.file.read()?.tokens && hasMoved())) return true;
      if (isUnattended(account)) return false;
    }

    if (isFarewell) return false;
    const { onAuthorize } = this.#context;
    if (!onAuthorize) throw loginRequired(account, isStepUp ? demand.scope : undefined);
    const counted: AuthorizeHook = (request) => {
      this.#countPrompt();
      return onAuthorize(request);
    };
    const hook = Object.assign(counted, { redirectUri: onAuthorize.redirectUri });
    this.#waitsForPerson++;
    await promptForLogin(account, { demand, isDone, signal: this.#closed.signal, hook }).finally(() => {
      this.#waitsForPerson--;
      this.#lastWaitEndedAt = performance.now();
    });
    return true;
  }

  hasAwaitedPerson(ms: number): boolean {
    return this.#waitsForPerson > 0 || performance.now() - this.#lastWaitEndedAt < ms;
  }

  /** As `Authorizer.close`. */
  close(): Promise<void> {
    this.#closed.abort(new Error('the connection closed'));
    return atMost(CLOSE_LIMIT, Promise.allSettled(this.#renewals));
  }

  #underLock(isDone: () => boolean, work: () => Promise<void>): Promise<void> {
    const renewal = onceAmongAll(this.#account.file.path, isDone, () => explained(this.#account, work));
    this.#renewals.add(renewal);
    return renewal.finally(() => this.#renewals.delete(renewal));
  }

  #countPrompt(): void {
    const now = Date.now();
    this.#promptedAt = this.#promptedAt.filter((time) => time > now - MINUTE);
    if (this.#promptedAt.length >= MAX_PROMPTS_A_MINUTE) {
      throw new Error(`it still refuses after ${MAX_PROMPTS_A_MINUTE} logins within a minute`);
    }
    this.#promptedAt.push(now);
  }
}
