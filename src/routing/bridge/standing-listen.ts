import type { MoorageError } from '../../errors.js';
import { EMPTY_RESULT, failure, methodNotFound, request } from '../../message/build.js';
import { withParams } from '../../message/edit.js';
import { META } from '../../message/era.js';
import type { JsonObject } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { housekeepingTimer, type Timer } from '../../time.js';
import type { Upstream, UpstreamListener } from '../../upstream/upstream.js';
import { RELISTEN_MS } from '../modern/listen.js';
import { ACKNOWLEDGED, ListenFilter } from '../modern/listen-filter.js';

const LONGEST_RETRY_MS = 30_000;

/** The one listen that stands for a legacy connection's list changes and resource subscriptions. */
export class StandingListen {
  private readonly uris = new Set<string>();
  /** The upstream id of the listen that is in force. */
  private current = 0;
  private latest: Promise<Message> = Promise.resolve(EMPTY_RESULT);
  /** A renewal that has not begun, and so will cover any change made now. */
  private queued: Promise<Message> | undefined;
  private retryTimer: Timer;
  private retryDelay = RELISTEN_MS;
  private isStopped = false;

  constructor(
    private readonly upstream: Upstream,
    private readonly listener: UpstreamListener,
    private readonly meta: JsonObject,
    private readonly capabilities: unknown,
  ) {}

  async subscribe(uri: string): Promise<Message> {
    if (this.filterFor([uri]).uris.length === 0) return methodNotFound('resources/subscribe');
    this.uris.add(uri);
    const response = await this.renew();
    if (response.kind === 'error') this.uris.delete(uri);
    return response;
  }

  async unsubscribe(uri: string): Promise<Message> {
    return this.uris.delete(uri) ? this.renew() : EMPTY_RESULT;
  }

  /** Resolves with an empty result once the server has acknowledged what is wanted now, or with its error. */
  renew(): Promise<Message> {
    this.queued ??= this.latest.then(() => {
      this.queued = undefined;
      return this.replace().catch((error: MoorageError) => failure(error));
    });
    this.latest = this.queued;
    return this.queued;
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.retryTimer);
  }

  private filterFor(uris: readonly string[]): ListenFilter {
    return ListenFilter.EVERY_LIST.withUris(uris).within(this.capabilities);
  }

  /** The old listen ends only once the new one stands, so nothing falls between them. */
  private replace(): Promise<Message> {
    const notifications = this.filterFor([...this.uris]);
    return new Promise((resolve) => {
      const takeOver = (id: number): void => {
        this.upstream.cancel(this.current, 'Replaced by another listen');
        this.current = id;
        resolve(EMPTY_RESULT);
      };
      if (notifications.isEmpty) return takeOver(0);
      const ended = (response: Message): void => {
        resolve(response);
        if (this.current === id) this.retryLater();
      };
      const id = this.upstream.send(request('subscriptions/listen', { notifications, _meta: this.meta }), {
        answer: (response) => ended(response.kind === 'error' ? response : EMPTY_RESULT),
        fail: (error) => ended(failure(error)),
        progress: () => {},
        notification: (message) => {
          if (message.method === ACKNOWLEDGED) takeOver(id);
          else if (this.current === id)
            this.listener.notification(withParams(message, ['_meta'], { [META.subscriptionId]: undefined }));
        },
      });
    });
  }

  private retryLater(): void {
    if (this.isStopped) return;
    clearTimeout(this.retryTimer);
    this.retryTimer = housekeepingTimer(this.retryDelay, async () => {
      const failed = (await this.renew()).kind === 'error';
      this.retryDelay = failed ? Math.min(2 * this.retryDelay, LONGEST_RETRY_MS) : RELISTEN_MS;
      if (failed) this.retryLater();
      else for (const change of this.filterFor([...this.uris]).catchUp) this.listener.notification(change);
    });
  }
}
