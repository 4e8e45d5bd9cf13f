import { MoorageError } from '../../errors.js';
import { headersFor } from '../../message/headers.js';
import type { Message } from '../../message/message.js';
import type { ParamHeader } from '../../message/param-headers.js';
import { rpcErrorOf } from '../../message/read.js';
import { HEADER_MISMATCH } from '../../message/rpc-codes.js';
import type { Head } from './http-request.js';
import type { Carrier, Outgoing } from './lane.js';
import { type Ending, Post } from './post.js';
import type { Remote } from './remote.js';
import { ToolHeaders } from './tool-headers.js';

const NONE: readonly never[] = [];

/** Only with status 400 is this the refusal that comes before the tool runs. */
function isHeaderMismatch(response: Message, head: Head | undefined): boolean {
  return head?.status === 400 && response.kind === 'error' && rpcErrorOf(response).code === HEADER_MISMATCH;
}

/** Streamable HTTP of the modern era: each message on its own, with parts of it mirrored in headers. */
export class ModernCarrier implements Carrier {
  private readonly tools: ToolHeaders;

  constructor(private readonly remote: Remote) {
    this.tools = new ToolHeaders(remote);
  }

  carry(outgoing: Outgoing): void {
    const { message } = outgoing;
    const params = message.method === 'tools/call' ? this.tools.of(message) : NONE;
    if (params) this.post(outgoing, params, true);
    else void this.lookUp(outgoing);
  }

  close(): void {
    this.tools.close();
  }

  private async lookUp(call: Outgoing): Promise<void> {
    const error = await this.tools.refresh(call.message);
    if (error) call.end(error);
    else if (call.isOpen) this.post(call, this.tools.of(call.message) ?? NONE, true);
  }

  /** The refusal stands unless the tool's latest schema calls for other headers than those that were sent. */
  private async correct(call: Outgoing, sent: readonly string[], refusal: Message): Promise<void> {
    await this.tools.refresh(call.message);
    const params = this.tools.of(call.message) ?? NONE;
    if (headersFor(call.message, params).join('\n') === sent.join('\n')) call.end(refusal);
    else if (call.isOpen) this.post(call, params, false);
  }

  private post(outgoing: Outgoing, params: readonly ParamHeader[], mayCorrect: boolean): void {
    const { remote, tools } = this;
    const { message, id } = outgoing;
    const headers = headersFor(message, params);
    outgoing.post = new Post(remote, message, {
      url: remote.url,
      headers,
      privateHeaders: NONE,
      answered: 'here',
      message: (other) => {
        if (other.method === 'notifications/tools/list_changed') tools.forget();
        remote.listener.message(other, id);
      },
      ended: (ending: Ending, head) => {
        if (ending === undefined || ending instanceof MoorageError) outgoing.end(ending);
        else if (message.method === 'tools/list') outgoing.end(tools.learn(ending));
        else if (mayCorrect && message.method === 'tools/call' && isHeaderMismatch(ending, head)) {
          void this.correct(outgoing, headers, ending);
        } else outgoing.end(ending);
      },
    });
  }
}
