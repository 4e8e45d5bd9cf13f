import type { LimitError } from '../../routing/usage.js';
import type { Account } from './account.js';

/** A body up to this size is always read. It may be an answer or a cancellation, and a socket buffers as much. */
export const SMALL_BODY_BYTES = 64 * 1024;

/**
 * A large request body, counted while it is read. At `maxBufferedBytes` one body at a time may still go on,
 * so that no message is too large ever to fit, and a large answer gets through.
 */
export class HeldBody {
  private size = 0;
  private overdrawn: Account[] = [];

  constructor(private readonly account: Account) {}

  /** Why the body may not have this size, if so. */
  growTo(size: number): LimitError | undefined {
    this.account.addBytes(size - this.size);
    this.size = size;
    for (let account: Account | undefined = this.account; account; account = account.total) {
      if (account.bytes <= account.limits.maxBufferedBytes || this.overdrawn.includes(account)) continue;
      if (account.isOverdrawn) return account.refusal('maxBufferedBytes');
      account.isOverdrawn = true;
      this.overdrawn.push(account);
    }
    return undefined;
  }

  readonly release = (): void => {
    this.account.addBytes(-this.size);
    this.size = 0;
    for (const account of this.overdrawn.splice(0)) account.isOverdrawn = false;
  };
}
