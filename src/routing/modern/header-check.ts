import { requestLike, rpcError } from '../../message/build.js';
import { decodeJson } from '../../message/bytes.js';
import { paramMismatch } from '../../message/headers.js';
import { objectIn } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { type ParamHeader, paramHeadersOf } from '../../message/param-headers.js';
import { HEADER_MISMATCH } from '../../message/rpc-codes.js';
import { atMost } from '../../time.js';
import { type Audience, type Caller, type Cancellable, settle } from '../channel.js';
import { afterward, Errands, type Send } from '../errand.js';

/** How long what a list showed is trusted. */
const FRESH_MS = 60_000;
/** A list this recent is not fetched again to confirm a mismatch. */
const RECENT_MS = 1000;
/** How long a call waits for a list. */
const PATIENCE_MS = 10_000;
const LIST_TIMEOUT_MS = 120_000;

const LISTENER: Audience = {
  notification: () => {},
  question: (question) => question.refuse('Only a list was asked for'),
};

/** Checks a tool call's `Mcp-Param-*` headers against its arguments, which takes the tool's schema. */
export class HeaderCheck {
  /** Only the tools that have any. */
  private byTool = new Map<unknown, readonly ParamHeader[]>();
  private listedAt = -Infinity;
  private listing: Promise<void> | undefined;

  check(call: Message, caller: Caller, send: Send): Cancellable {
    const mismatch = (): string | undefined => {
      const params = this.byTool.get(call.params.name);
      return params && paramMismatch(caller.headers ?? {}, call, params);
    };
    const age = performance.now() - this.listedAt;
    if (age < FRESH_MS && !mismatch()) return send(call, caller);
    // A retry may find its parked call on the last connection, which a list would take from it.
    if (age > RECENT_MS && call.params.requestState === undefined) this.listing ??= this.list(call, send);
    return afterward(Promise.resolve(this.listing), caller, () => {
      const message = mismatch();
      return message ? settle(caller, rpcError({ code: HEADER_MISMATCH, message })) : send(call, caller);
    });
  }

  /** If the list fails, the call goes on and meets the cause itself. A slow list serves later calls. */
  private async list(model: Message, send: Send): Promise<void> {
    const errands = new Errands(LISTENER, LIST_TIMEOUT_MS);
    const learned = errands.list(send, requestLike(model, 'tools/list')).then(({ entries }) => {
      const annotated = entries.filter((entry) => entry.includes('x-mcp-header'));
      this.byTool = new Map();
      for (const tool of annotated.map((entry) => objectIn(decodeJson(entry)))) {
        const params = paramHeadersOf(tool);
        if (typeof params !== 'string') this.byTool.set(tool.name, params);
      }
    });
    let hasAsked = true;
    await atMost(PATIENCE_MS, learned).catch((error) => {
      hasAsked = error.outcome !== 'not-sent';
    });
    if (hasAsked) this.listedAt = performance.now();
    this.listing = undefined;
  }
}
