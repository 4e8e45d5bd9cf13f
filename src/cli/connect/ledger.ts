import type { MoorageError } from '../../errors.js';
import { failure, notification } from '../../message/build.js';
import { type Bytes, decodeJson, encodeJson } from '../../message/bytes.js';
import { rawAt } from '../../message/edit.js';
import { META } from '../../message/era.js';
import type { Message } from '../../message/message.js';
import { parseOutline } from '../../message/outline.js';
import { readFromServer } from '../../message/read.js';
import { ACKNOWLEDGED, ListenFilter, onListen } from '../../routing/modern/listen-filter.js';

/** A line that is no message is the daemon's to refuse. */
function messagesIn(line: Bytes): Message[] {
  try {
    const read = readFromServer(line, parseOutline);
    return Array.isArray(read) ? read : [read];
  } catch {
    return [];
  }
}

interface Listen {
  readonly request: Bytes;
  isAcknowledged: boolean;
}

/** The requests that are open in each direction, so that none hangs when the daemon is lost. */
export class Ledger {
  /** The methods of the client's requests, by id as written. Ids may repeat. */
  private readonly requests = new Map<Bytes, string[]>();
  private readonly questions = new Set<Bytes>();
  /** A listen runs nothing, and its client sees no reconnection, so it is sent to the next daemon too. */
  private readonly listens = new Map<Bytes, Listen>();

  get openListens(): Bytes[] {
    return [...this.listens.values()].map(({ request }) => request);
  }

  get hasToolCalls(): boolean {
    return [...this.requests.values()].some((methods) => methods.includes('tools/call'));
  }

  fromClient(line: Bytes): void {
    for (const message of messagesIn(line)) {
      const { id, kind, method } = message;
      if (kind === 'request' && method === 'subscriptions/listen')
        this.listens.set(id, { request: message.bytes, isAcknowledged: false });
      else if (kind === 'request') this.requests.set(id, [...(this.requests.get(id) ?? []), method]);
      else if (message.isResponse) this.questions.delete(id);
      else if (method === 'notifications/cancelled') this.settle(cancelledBy(message));
    }
  }

  /** The lines for the client. A daemon that `isLeaving` ends every listen, which the client need not know. */
  fromDaemon(line: Bytes, isLeaving: boolean): Bytes[] {
    for (const message of messagesIn(line)) {
      if (message.isResponse) {
        if (isLeaving && this.listens.has(message.id)) return [];
        this.settle(message.id);
      } else if (message.kind === 'request') this.questions.add(message.id);
      else if (message.method === 'notifications/cancelled') this.questions.delete(cancelledBy(message));
      else if (message.method === ACKNOWLEDGED) return this.acknowledged(message) ?? [line];
    }
    return [line];
  }

  /** The lines that fail every request but the listens, and withdraw every question. */
  closeAll(error: MoorageError): Bytes[] {
    const failed = [...this.requests].flatMap(([id, methods]) =>
      methods.map(() => failure(error).withId(id)),
    );
    const withdrawn = [...this.questions].map((id) =>
      notification('notifications/cancelled', { requestId: decodeJson(id), reason: error.message }),
    );
    this.requests.clear();
    this.questions.clear();
    return [...withdrawn, ...failed].map(({ bytes }) => bytes);
  }

  /** In place of a second acknowledgment, the client is told to look again. */
  private acknowledged(message: Message): Bytes[] | undefined {
    const id = rawAt(message, ['params', '_meta', META.subscriptionId]);
    const listen = this.listens.get(id);
    if (listen?.isAcknowledged)
      return ListenFilter.of(message).catchUp.map((each) => onListen(each, id).bytes);
    if (listen) listen.isAcknowledged = true;
    return undefined;
  }

  private settle(id: Bytes): void {
    if (this.listens.delete(id)) return;
    const methods = this.requests.get(id);
    methods?.shift();
    if (methods?.length === 0) this.requests.delete(id);
  }
}

function cancelledBy({ params }: Message): Bytes {
  return encodeJson(params.requestId ?? null);
}
