import { setImmediate as eventsDelivered } from 'node:timers/promises';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { MoorageError, type Outcome, ServerError } from '../errors.js';
import type { Pool } from '../library/pool.js';
import { isObject } from '../message/json.js';
import { INVALID_PARAMS } from '../message/rpc-codes.js';
import { type Attempt, isUnsent } from './attempt.js';
import { type CallToolInput, stateLostMessage } from './contract.js';
import { failure, mayPass } from './failures.js';
import type { MooragePluginSettings } from './options.js';
import type { Scopes, Stay } from './scopes.js';
import type { SentCalls } from './sent-calls.js';
import type { ToolList } from './tool-list.js';

/** What the calls to one server have in common. */
export interface Target extends Pick<MooragePluginSettings, 'mayRepeat'> {
  readonly server: string;
  readonly pool: Pool;
  readonly toolList: ToolList;
  readonly scopes: Scopes;
}

/** One attempt at one tool call. It sends the call only if that cannot run a tool twice that must run once. */
export class ToolCall {
  /** Whether no other attempt can have sent the call. */
  private wasUnsent = false;
  private isSending = false;
  private stay: Stay | undefined;

  constructor(
    private readonly target: Target,
    private readonly input: CallToolInput,
    private readonly attempt: Attempt,
    /** Only for a pinned call. */
    private readonly sent?: SentCalls,
  ) {
    this.lookBack();
  }

  async run(scope: string | undefined): Promise<CallToolResult> {
    const { toolList, server } = this.target;
    try {
      if (!toolList.isLoaded || !this.wasUnsent) await this.attempt.wait(toolList.refresh());
      this.refuseRepeat();
      const result = await this.send(scope);
      if (isObject(result)) return result;
      throw new MoorageError('BAD_RESPONSE', `Server "${server}" answered with no tool result`, {
        outcome: 'answered',
      });
    } catch (error) {
      if (this.isSending && error instanceof ServerError && error.rpcCode === INVALID_PARAMS) {
        return { content: [{ type: 'text', text: error.message }], isError: true };
      }
      throw error instanceof MoorageError ? await this.failureOf(error) : error;
    }
  }

  private async send(scope: string | undefined): Promise<CallToolResult> {
    const { pool, server, scopes } = this.target;
    const { attempt, input } = this;
    // The lease shows which connection is the scope's. The call is not made through it, because only a call
    // on the scope itself hears of state that was lost before.
    const held = scope === undefined ? undefined : await scopes.acquire(scope, attempt);
    this.stay = held?.stay;
    try {
      // An attempt that Temporal gave up on may have been waiting for the same connection.
      this.refuseRepeat();
      this.isSending = true;
      this.sent?.add(attempt.context.info);
      return pool.callTool(server, input.toolName, input.args ?? {}, {
        scope,
        signal: attempt.signal,
        timeout: 0,
        onProgress: (progress) => attempt.report(progress),
      });
    } finally {
      held?.lease.release();
    }
  }

  private lookBack(): void {
    const { info } = this.attempt.context;
    this.wasUnsent = this.sent?.isUnsent(info) ?? isUnsent(info);
  }

  private refuseRepeat(): void {
    this.lookBack();
    if (this.wasUnsent || this.isRepeatable()) return;
    const message = this.notRepeated('An earlier attempt ended without an answer');
    throw failure('OUTCOME_UNKNOWN', message, { outcome: 'unknown' });
  }

  private async failureOf(thrown: MoorageError): Promise<unknown> {
    const { attempt } = this;
    if (!this.isSending) this.lookBack();
    const own = this.isSending ? thrown.outcome : 'not-sent';
    const outcome: Outcome = own === 'not-sent' && !this.wasUnsent ? 'unknown' : own;
    if (outcome === 'not-sent') {
      this.sent?.delete(attempt.context.info);
      attempt.endUnsent();
    }

    const error: unknown = thrown.code === 'CANCELLED' ? attempt.signal.reason : thrown;
    if (!(error instanceof MoorageError)) return error;
    const { code, message } = error;
    if (own === 'unknown' && !attempt.signal.aborted && (await this.mustReportLoss())) {
      // The pool tells a scope of its loss once, by this failure. A retry would swallow the news.
      return failure('STATE_LOST', stateLostMessage(this.target.server, own, message), { outcome });
    }
    if (own === 'not-sent' || this.isRepeatable()) {
      return failure(code, message, { outcome }, mayPass(error) ? 'retryable' : 'final');
    }
    return failure(code, own === 'unknown' ? this.notRepeated(message) : message, { outcome });
  }

  private async mustReportLoss(): Promise<boolean> {
    await eventsDelivered();
    return this.stay?.lostState === true && this.target.scopes.onStateLoss === 'error';
  }

  private isRepeatable(): boolean {
    const { mayRepeat, server, toolList } = this.target;
    const { toolName } = this.input;
    return (mayRepeat?.(server, toolName) ?? toolList.isRepeatable(toolName)) === true;
  }

  private notRepeated(reason: string): string {
    return (
      `Tool "${this.input.toolName}" may or may not have run, and is not known to be safe to run twice. ` +
      `Check its effect before you call it again. The reason: ${reason}`
    );
  }
}
