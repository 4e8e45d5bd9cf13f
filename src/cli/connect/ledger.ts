import type { MoorageError } from '../../errors.js';
import { failure, notification } from '../../message/build.js';
import { type Bytes, decodeJson, encodeJson } from '../../message/bytes.js';
import type { Message } from '../../message/message.js';
import { parseOutline } from '../../message/outline.js';
import { readFromServer } from '../../message/read.js';

/** A line that is no message is the daemon's to refuse. */
function messagesIn(line: Bytes): Message[] {
  try {
    const read = readFromServer(line, parseOutline);
    return Array.isArray(read) ? read : [read];
  } catch {
    return [];
  }
}

/** The requests that are open in each direction, so that none hangs when the daemon is lost. */
export class Ledger {
  /** The methods of the client's requests, by id as written. Ids may repeat. */
  private readonly requests = new Map<Bytes, string[]>();
  private readonly questions = new Set<Bytes>();

  get hasToolCalls(): boolean {
    return [...this.requests.values()].some((methods) => methods.includes('tools/call'));
  }

  fromClient(line: Bytes): void {
    for (const message of messagesIn(line)) {
      const { id, kind, method } = message;
      if (kind === 'request') this.requests.set(id, [...(this.requests.get(id) ?? []), method]);
      else if (message.isResponse) this.questions.delete(id);
      else if (method === 'notifications/cancelled') this.settle(cancelledBy(message));
    }
  }

  fromDaemon(line: Bytes): void {
    for (const message of messagesIn(line)) {
      if (message.isResponse) this.settle(message.id);
      else if (message.kind === 'request') this.questions.add(message.id);
      else if (message.method === 'notifications/cancelled') this.questions.delete(cancelledBy(message));
    }
  }

  /** The lines that fail every request and withdraw every question. */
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

  private settle(id: Bytes): void {
    const methods = this.requests.get(id);
    methods?.shift();
    if (methods?.length === 0) this.requests.delete(id);
  }
}

function cancelledBy({ params }: Message): Bytes {
  return encodeJson(params.requestId ?? null);
}
