import type { Principal } from '../../routing/key.js';
import type { Account } from '../limits/account.js';
import {
  Denial,
  EXPIRED,
  type Policy,
  type Proof,
  type Standing,
  WRONG_AUDIENCE,
  WRONG_TOKEN,
} from './policy.js';
import type { Rights } from './rights.js';

const nothing = (): boolean => false;

/** One token that was found good. Its rights are always those of the current config. */
export class Credential implements Principal {
  readonly name: string;
  private judgedUnder: Policy;

  constructor(
    private readonly current: { readonly policy: Policy },
    private readonly proof: Proof,
    private verdict: Standing | Denial,
    /** The same for every token of one principal. */
    readonly account: Account,
  ) {
    this.name = account.name as string;
    this.judgedUnder = current.policy;
  }

  /** Undefined once a reload has revoked it. Expiry takes no right from what was begun in time. */
  get rights(): Rights | undefined {
    const { standing } = this;
    return standing instanceof Denial ? undefined : standing.rights;
  }

  /** Milliseconds since 1970. */
  get validUntil(): number {
    const { standing } = this;
    return standing instanceof Denial ? -Infinity : standing.expiresAt;
  }

  get allowsServer(): (server: string) => boolean {
    return this.rights?.allowsServer ?? nothing;
  }

  get allowsTool(): Principal['allowsTool'] {
    return this.rights ? this.rights.allowsTool : nothing;
  }

  /** Why it is no good for a request to this endpoint now, if so. */
  denial(endpointPath: string): Denial | undefined {
    const { standing } = this;
    if (standing instanceof Denial) return standing;
    if (Date.now() >= standing.expiresAt) return EXPIRED;
    return standing.paths?.includes(endpointPath) === false ? WRONG_AUDIENCE : undefined;
  }

  private get standing(): Standing | Denial {
    const { policy } = this.current;
    if (policy !== this.judgedUnder) {
      const verdict = policy.judge(this.proof);
      // A token that has been given to another name does not take the old name's sessions along.
      this.verdict = verdict instanceof Denial || verdict.name === this.name ? verdict : WRONG_TOKEN;
      this.judgedUnder = policy;
    }
    return this.verdict;
  }
}
