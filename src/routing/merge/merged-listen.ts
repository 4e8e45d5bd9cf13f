import type { MoorageError } from '../../errors.js';
import { encodeJson } from '../../message/bytes.js';
import { withParams } from '../../message/edit.js';
import type { Message } from '../../message/message.js';
import { housekeepingTimer, type Timer } from '../../time.js';
import type { Caller, Cancellable } from '../channel.js';
import { ACKNOWLEDGED, ListenFilter } from '../modern/listen-filter.js';
import { OpenListen } from '../modern/listens.js';
import { findUri } from './addresses.js';
import type { Member } from './member.js';
import type { Merge } from './merge.js';
import { survey } from './survey.js';

const RETRY_MS = 2000;

/** One listen over every member. Its client has one acknowledgment, however the members come and go. */
export class MergedListen extends OpenListen {
  private readonly wanted: ListenFilter;
  private readonly parts = new Map<Member, Cancellable>();
  private readonly uris = new Map<Member, string[]>();
  private retryTimer: Timer;

  constructor(
    private readonly merge: Merge,
    request: Message,
    caller: Caller,
  ) {
    super(merge.endpoint.listens, request, caller);
    this.wanted = ListenFilter.of(request);
  }

  start(): this {
    this.open().catch((error: MoorageError) => this.cancel(error.message) && this.caller.fail(error));
    return this;
  }

  override listsChanged(): void {
    super.listsChanged();
    if (this.granted) void this.join().catch(() => {});
  }

  protected release(reason: string): void {
    clearTimeout(this.retryTimer);
    for (const part of this.parts.values()) part.cancel(reason);
  }

  private async open(): Promise<void> {
    const found: string[] = [];
    for (const uri of this.wanted.uris) {
      const address = this.isOver ? undefined : await findUri(this.merge, uri, this.request);
      if (!address) continue;
      const { member, own } = address;
      if (own !== uri) member.aliased = (member.aliased ?? new Set()).add(own);
      this.uris.set(member, [...(this.uris.get(member) ?? []), own]);
      found.push(uri);
    }
    await this.join();
    this.acknowledge(this.wanted.withUris(found).acknowledgment);
  }

  /** Listens to each member that has no part yet. */
  private async join(): Promise<void> {
    const newcomers = this.isOver ? [] : this.merge.members().filter((member) => !this.parts.has(member));
    await survey(newcomers, this.merge.endpoint.patience, (member) => this.listenTo(member));
  }

  private listenTo(member: Member): Promise<void> {
    const filter = this.wanted.withUris(this.uris.get(member) ?? []);
    return new Promise((resolve, reject) => {
      if (filter.isEmpty) return resolve();
      let hasEnded = false;
      const lost = (): void => {
        hasEnded = true;
        this.parts.delete(member);
        this.retryLater();
      };
      const part = member.send(withParams(this.request, [], { notifications: encodeJson(filter) }), {
        // An error says that the member takes no listens. A result only ends this one, as a restart does.
        answer: (response) => {
          resolve();
          if (response.kind === 'result') lost();
        },
        fail: (error) => {
          reject(error);
          lost();
        },
        notification: (message) => {
          if (message.method === ACKNOWLEDGED) resolve();
          if (!this.granted) return;
          // A member that joins late may have changed unheard.
          const news = message.method === ACKNOWLEDGED ? filter.catchUp : [message];
          for (const each of news) this.tell(member.outward(each));
        },
        question: (question) => this.caller.question(question),
      });
      if (!hasEnded) this.parts.set(member, part);
    });
  }

  private retryLater(): void {
    clearTimeout(this.retryTimer);
    if (!this.isOver) this.retryTimer = housekeepingTimer(RETRY_MS, () => void this.join().catch(() => {}));
  }
}
