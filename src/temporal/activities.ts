import { randomUUID } from 'node:crypto';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { Context } from '@temporalio/activity';
import { MoorageError } from '../errors.js';
import { createPool, type Pool } from '../library/pool.js';
import { Attempt, isUnsent } from './attempt.js';
import {
  type CallToolInput,
  callToolActivity,
  listToolsActivity,
  type PinOffer,
  type ToolInfo,
} from './contract.js';
import { failure, mayPass, withinLimit } from './failures.js';
import { type MooragePluginOptions, workerTimeoutOf } from './options.js';
import { Scopes, scopeName } from './scopes.js';
import { SentCalls } from './sent-calls.js';
import { type Target, ToolCall } from './tool-call.js';
import { ToolList } from './tool-list.js';

/** Temporal's default limit, less room for the payload's own metadata. */
const DEFAULT_MAX_RESULT_BYTES = 2 ** 21 - 4096;

/** One worker's MCP activities, and what they share. */
export class Activities {
  readonly byName: Record<string, (input: CallToolInput) => Promise<unknown>> = {};
  /** This worker's own task queue, if a server needs one. A restarted worker has lost its scopes, so it is new. */
  readonly pinnedQueue: string | undefined;
  /** Set from the worker's final options. */
  hasExternalStorage = false;
  private readonly pool: Pool;
  private readonly targets: Target[];
  private readonly sent = new SentCalls();
  private hasWarned = false;

  constructor(
    private readonly options: MooragePluginOptions,
    taskQueue: string,
  ) {
    const pool = 'pool' in options ? options.pool : createPool(options);
    const servers = Object.keys(pool.stats().servers);
    // An unavailable server gets activities too, which fail with the reason.
    const entries = 'pool' in options ? [] : Object.entries(options.mcpServers);
    const unavailable = entries.filter(([, entry]) => 'unavailable' in entry).map(([name]) => name);
    this.pool = pool;
    this.targets = [...servers, ...unavailable].map((server) => ({
      server,
      pool,
      toolList: new ToolList(pool, server),
      scopes: new Scopes(pool, server),
      mayRepeat: options.mayRepeat,
    }));
    for (const target of this.targets) {
      this.byName[listToolsActivity(target.server)] = () => this.attempt((each) => this.list(target, each));
      this.byName[callToolActivity(target.server)] = (input) =>
        this.attempt((each) => this.call(target, input, each));
    }
    if (servers.some((server) => this.isScoped(server)))
      this.pinnedQueue = `${taskQueue}-moorage-${randomUUID()}`;
  }

  async close(): Promise<void> {
    for (const { scopes } of this.targets) scopes.close();
    await this.drain();
  }

  private async drain(): Promise<void> {
    if (!('pool' in this.options)) await this.pool.close();
  }

  private async attempt<Result>(run: (attempt: Attempt) => Promise<Result>): Promise<Result> {
    const attempt = new Attempt(Context.current(), () => void this.drain());
    try {
      return await run(attempt);
    } finally {
      attempt.end();
    }
  }

  private async list({ toolList, server }: Target, attempt: Attempt): Promise<ToolInfo[]> {
    try {
      const tools = await attempt.wait(toolList.list());
      const infos = tools.map(({ name, description = '', inputSchema }) => ({
        name,
        description,
        inputSchema,
      }));
      return withinLimit(infos, `Listing the tools of "${server}"`, this.maxResultBytes);
    } catch (error) {
      if (!(error instanceof MoorageError)) throw error;
      const { code, message, outcome } = error;
      throw failure(code, message, { outcome }, mayPass(error) ? 'retryable' : 'final');
    }
  }

  private async call(
    target: Target,
    input: CallToolInput,
    attempt: Attempt,
  ): Promise<CallToolResult | PinOffer> {
    if (typeof input?.toolName !== 'string') {
      throw failure('INVALID_ARGUMENT', 'The input must be { toolName, args }', { outcome: 'not-sent' });
    }
    const { info } = attempt.context;
    const { scopes, server } = target;
    const run = async (scope: string | undefined, sent?: SentCalls): Promise<CallToolResult> => {
      if (scope !== undefined) scopes.add(scope);
      const result = await new ToolCall(target, input, attempt, sent).run(scope);
      return withinLimit(result, `Tool "${input.toolName}"`, this.maxResultBytes);
    };

    const pinned = input.moorage?.scope;
    if (pinned !== undefined) {
      if (scopes.has(pinned)) return run(pinned, this.sent);
      const outcome = isUnsent(info) ? 'not-sent' : 'unknown';
      throw failure('STATE_LOST', "The workflow's scope has ended", { outcome, scopeEnded: true });
    }
    if (!this.isScoped(server)) return run(undefined);
    if (input.moorage && this.pinnedQueue) {
      const scope = scopeName(info);
      scopes.add(scope);
      const workerTimeoutMs = workerTimeoutOf(this.options);
      return [1, { taskQueue: this.pinnedQueue, scope, workerTimeoutMs, onStateLoss: scopes.onStateLoss }];
    }
    if (info.workflowExecution) {
      this.warnOfUnpinnedCall(attempt.context);
      return run(scopeName(info, `${info.workflowExecution.runId}/${server}`));
    }
    const own = scopeName(info);
    return run(own).finally(() => scopes.end(own));
  }

  /** A worker is one principal, so `per-user` is as shared as `shared`. */
  private isScoped(server: string): boolean {
    return this.pool.stats().servers[server]?.mode === 'isolated';
  }

  private get maxResultBytes(): number {
    return this.options.maxResultBytes ?? (this.hasExternalStorage ? Infinity : DEFAULT_MAX_RESULT_BYTES);
  }

  private warnOfUnpinnedCall({ log }: Context): void {
    if (this.hasWarned) return;
    this.hasWarned = true;
    log.warn(
      "A call is not pinned, so its workflow's next call may reach another worker and other state. " +
        'Give MooragePlugin to whatever bundles the workflows, too.',
    );
  }
}
