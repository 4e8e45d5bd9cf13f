import type { TeamSettings } from '../../config/team.js';
import type { Events } from '../../events.js';
import { Account } from './account.js';
import { totalLimits } from './defaults.js';

/** The gateway's account, and one for each principal as long as any token, session or call of its refers to it. */
export class Accounts {
  readonly total: Account;
  private readonly byName = new Map<string, WeakRef<Account>>();
  private readonly unused = new FinalizationRegistry<string>((name) => {
    if (!this.byName.get(name)?.deref()) this.byName.delete(name);
  });

  constructor(
    settings: TeamSettings,
    private readonly events: Events,
  ) {
    this.total = new Account(events, totalLimits(settings));
  }

  /** A principal's limits come with its token, on each request. */
  reload(settings: TeamSettings): void {
    this.total.limits = totalLimits(settings);
  }

  of(name: string): Account {
    let account = this.byName.get(name)?.deref();
    if (!account) {
      account = new Account(this.events, this.total.limits, name, this.total);
      this.byName.set(name, new WeakRef(account));
      this.unused.register(account, name);
    }
    return account;
  }
}
