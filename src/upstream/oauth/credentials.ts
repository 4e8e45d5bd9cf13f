import { SECOND } from '../../config/quantities.js';
import { type Account, isUnattended } from './account.js';
import type { Authorizer, Challenge, LoginContext } from './authorizer.js';
import type { Recovery } from './recovery.js';
import type { Tokens } from './store.js';

/** How soon another process's login or logout takes effect, and a failed early renewal is tried again. */
const REREAD_INTERVAL = SECOND;

/** The stored login, as one link uses it. While its token is good, nothing of the SDK is loaded. */
export class Credentials implements Authorizer {
  readonly #account: Account;
  readonly #context: LoginContext;
  #header: string | undefined;
  #rereadAt = 0;
  #renewal: Promise<string | undefined> | undefined;
  #recovery: Recovery | undefined;
  #loading: Promise<Recovery> | undefined;

  constructor(account: Account, context: LoginContext) {
    this.#account = account;
    this.#context = context;
  }

  header(): string | undefined | Promise<string | undefined> {
    if (this.#renewal) return this.#renewal;
    if (Date.now() < this.#rereadAt) return this.#header;
    try {
      const tokens = this.#reread();
      const isRenewable = tokens?.refresh !== undefined || isUnattended(this.#account);
      if (!tokens || !isRenewable || Date.now() < (tokens.renewAt ?? Infinity)) return this.#header;
      this.#renewal = this.#renew(tokens);
      return this.#renewal;
    } catch (error) {
      return Promise.reject(error);
    }
  }

  async challenged(challenge: Challenge): Promise<boolean> {
    const isWorthRetrying = await (await this.#loadRecovery()).answer(challenge);
    this.#reread();
    return isWorthRetrying;
  }

  hasAwaitedPerson(ms: number): boolean {
    return this.#recovery?.hasAwaitedPerson(ms) ?? false;
  }

  async close(): Promise<void> {
    await this.#loading?.then(
      (recovery) => recovery.close(),
      () => {},
    );
  }

  #reread(): Tokens | undefined {
    const tokens = this.#account.file.read()?.tokens;
    this.#header = tokens && `Bearer ${tokens.access}`;
    this.#rereadAt = Date.now() + REREAD_INTERVAL;
    return tokens;
  }

  /** Requests wait for this: a program that ended during a renewal in the background would lose its login. */
  async #renew(old: Tokens): Promise<string | undefined> {
    try {
      await (await this.#loadRecovery()).renewAhead(old.access);
    } catch (error) {
      if (Date.now() >= (old.expiresAt ?? Infinity)) {
        this.#rereadAt = 0;
        throw error;
      }
    } finally {
      this.#renewal = undefined;
    }
    this.#reread();
    return this.#header;
  }

  #loadRecovery(): Promise<Recovery> {
    this.#loading ??= import('./recovery.js').then(({ Recovery }) => {
      this.#recovery = new Recovery(this.#account, this.#context);
      return this.#recovery;
    });
    return this.#loading;
  }
}
