import type { MoorageError } from '../../errors.js';
import { EMPTY_RESULT } from '../../message/build.js';
import { metaStamp } from '../../message/edit.js';
import { META } from '../../message/era.js';
import { type JsonObject, objectIn } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { IdTable } from '../../upstream/id-table.js';
import type { Conversation, Receiver, Upstream, UpstreamListener } from '../../upstream/upstream.js';
import type { Habits } from '../habits.js';
import type { Handshake } from '../handshake.js';
import { BAD_LOG_LEVEL, isLogLevel } from '../log-level.js';
import { acrossEras, initializeResult, metaFor } from './introductions.js';
import { forLegacyClient } from './results.js';
import { Rounds, type RoundsHost } from './rounds.js';
import { StandingListen } from './standing-listen.js';

/** Makes a modern server's connection speak the legacy era, so that everything above it need know only that. */
export class ModernServerBridge implements Conversation, RoundsHost {
  readonly greeting: Message;
  private readonly requests = new IdTable<Rounds>();
  private readonly listen: StandingListen;
  private readonly meta: JsonObject;
  private stamp: (request: Message) => Message;

  constructor(
    readonly upstream: Upstream,
    readonly listener: UpstreamListener,
    private readonly handshake: Handshake,
    discovered: Message,
    private readonly habits: Habits,
  ) {
    const introduction = acrossEras(discovered);
    const { capabilities } = introduction;
    // A legacy client hears every log line until it sets a level.
    this.meta = {
      ...metaFor(handshake),
      ...(objectIn(capabilities).logging ? { [META.logLevel]: 'debug' } : {}),
    };
    this.stamp = metaStamp(this.meta);
    this.greeting = initializeResult(handshake.message, introduction);
    this.listen = new StandingListen(upstream, listener, metaFor(handshake), capabilities);
  }

  /** Resolves once list changes will be heard. */
  async begin(): Promise<void> {
    await this.listen.renew();
  }

  send(request: Message, receiver: Receiver): number {
    const rounds = new Rounds(this, request, receiver);
    rounds.id = this.requests.add(rounds);
    const local = this.answerLocally(request);
    try {
      if (local) void local.then((response) => rounds.finish(response));
      else rounds.begin(this.stamp(request));
    } catch (error) {
      this.requests.take(rounds.id);
      throw error;
    }
    return rounds.id;
  }

  /** The modern era has no notifications from clients, beside cancellations. */
  post(): void {}

  cancel(id: number, reason: string): void {
    this.requests.take(id)?.stop(reason);
  }

  close(error: MoorageError): Promise<void> {
    this.listen.stop();
    const closed = this.upstream.close(error);
    for (const id of this.requests.keys()) this.requests.get(id)?.fail(error);
    return closed;
  }

  ended(rounds: Rounds): boolean {
    return this.requests.take(rounds.id) !== undefined;
  }

  adapt(request: Message, response: Message): Message {
    return this.handshake.takesEitherEra
      ? response
      : forLegacyClient(request, response, this.habits.wrappedTools);
  }

  private answerLocally({ method, params }: Message): Promise<Message> | undefined {
    switch (method) {
      case 'ping':
        return Promise.resolve(EMPTY_RESULT);
      case 'logging/setLevel':
        if (!isLogLevel(params.level)) return Promise.resolve(BAD_LOG_LEVEL);
        this.stamp = metaStamp({ ...this.meta, [META.logLevel]: params.level });
        return Promise.resolve(EMPTY_RESULT);
      case 'resources/subscribe':
        return this.listen.subscribe(params.uri as string);
      case 'resources/unsubscribe':
        return this.listen.unsubscribe(params.uri as string);
      default:
        return undefined;
    }
  }
}
