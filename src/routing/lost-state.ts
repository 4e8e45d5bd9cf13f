import { MoorageError } from '../errors.js';
import { oldestIn } from '../oldest.js';
import type { Owner } from './key.js';

/** Past this many owners that never came back, the oldest is forgotten. */
const MAX_RECORDS = 100_000;

/** The sessions and scopes that have lost private state and have not yet been told. */
export class LostState {
  private readonly reasons = new Map<Owner, string>();

  constructor(private readonly server: string) {}

  record(owner: Owner, reason: string): void {
    this.reasons.set(owner, reason);
    if (this.reasons.size > MAX_RECORDS) this.forget(oldestIn(this.reasons));
  }

  forget(owner: Owner): void {
    this.reasons.delete(owner);
  }

  /** The error for the owner's next tool call, once. A retry continues a call that has already begun to run. */
  take(owner: Owner, isRetry: boolean): MoorageError | undefined {
    const reason = this.reasons.size > 0 ? this.reasons.get(owner) : undefined;
    if (reason === undefined) return undefined;
    this.forget(owner);
    return new MoorageError(
      'STATE_LOST',
      `${isRetry ? 'This call was cut off while it waited for input, and may have run.' : 'This call was not run.'} ` +
        `Server "${this.server}" was restarted, so anything that earlier calls set up in it ` +
        '(open pages, logins, variables, unsaved work) is gone. Redo the steps that you still need, then ' +
        `${isRetry ? 'check what this call did before you repeat it' : 'repeat this call'}. The reason: ${reason}`,
      { outcome: isRetry ? 'unknown' : 'not-sent' },
    );
  }
}
