import type { Tool } from '@modelcontextprotocol/client';
import { ServerError } from '../errors.js';
import type { Pool } from '../library/pool.js';
import { atMost } from '../time.js';

/** How long a listing waits for the server when an earlier list could answer it. */
const PATIENCE_MS = 1000;
/** Listings share one request, so one that hangs must not hold them for all of `callTimeout`. */
const LIST_TIMEOUT = '5m';

/**
 * One server's tools, listed outside any scope. Agents list on every turn, and listing needs a connection.
 * If it waited for one at `maxConnections`, it would wait for the very workflows that wait for it. So a
 * list is fetched before any scope takes a connection, and the latest one stands in for a slow answer.
 */
export class ToolList {
  private latest: readonly Tool[] | undefined;
  private listing: Promise<readonly Tool[]> | undefined;

  constructor(
    private readonly pool: Pool,
    private readonly server: string,
  ) {}

  get isLoaded(): boolean {
    return this.latest !== undefined;
  }

  list(): Promise<readonly Tool[]> {
    this.listing ??= this.orLatest(this.fetch());
    return this.listing;
  }

  /** Updates the annotations. A server that refuses to list its tools has none, and can still be called. */
  async refresh(): Promise<void> {
    try {
      await this.list();
    } catch (error) {
      if (!(error instanceof ServerError)) throw error;
      this.latest = [];
    }
  }

  /** Whether, by the latest list, running the tool twice does no more than running it once. */
  isRepeatable(toolName: string): boolean {
    const hints = this.latest?.find(({ name }) => name === toolName)?.annotations;
    return hints?.readOnlyHint === true || hints?.idempotentHint === true;
  }

  private async fetch(): Promise<readonly Tool[]> {
    try {
      this.latest = await this.pool.listTools(this.server, { timeout: LIST_TIMEOUT });
      return this.latest;
    } finally {
      this.listing = undefined;
    }
  }

  private async orLatest(fetched: Promise<readonly Tool[]>): Promise<readonly Tool[]> {
    if (!this.latest?.length) return fetched;
    await atMost(PATIENCE_MS, fetched);
    return this.latest;
  }
}
