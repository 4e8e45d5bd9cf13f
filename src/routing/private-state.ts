import { type JsonObject, objectIn } from '../message/json.js';
import type { Message } from '../message/message.js';
import { allPages } from '../message/pages.js';
import { housekeepingTimer } from '../time.js';

const MAX_UNJUDGED_TOOLS = 1000;
/** How long the connection is held for the annotations, so that it does not idle out with its calls unjudged. */
const PATIENCE_MS = 2000;

/**
 * Whether a connection has served a tool call that is not annotated read-only. The annotations are fetched
 * beside the first call, never before it; until they arrive, a call counts as one that changed something.
 */
export class PrivateState {
  private certain = false;
  private readOnlyTools: Set<unknown> | undefined;
  /** Tools that were called while the annotations were on their way. */
  private readonly unjudged = new Set<unknown>();

  private isFetching = false;

  /** `cleared` is called when calls that had counted turn out to be read-only. */
  constructor(
    private readonly listTools: (params: JsonObject) => Promise<Message>,
    private readonly hold: () => { release(): void },
    private readonly cleared: () => void,
  ) {}

  get exists(): boolean {
    return this.certain || this.unjudged.size > 0;
  }

  /** A tool call is about to be sent. */
  prepare(): void {
    if (!this.certain && !this.readOnlyTools && !this.isFetching) void this.judge();
  }

  /** A tool call has run, or may have. */
  served(tool: unknown): void {
    if (this.certain) return;
    this.certain = this.readOnlyTools
      ? !this.readOnlyTools.has(tool)
      : this.unjudged.add(tool).size > MAX_UNJUDGED_TOOLS;
    this.prepare();
  }

  toolsChanged(): void {
    this.readOnlyTools = undefined;
  }

  private async judge(): Promise<void> {
    this.isFetching = true;
    const lease = this.hold();
    const timer = housekeepingTimer(PATIENCE_MS, () => lease.release());
    const tools = await allPages('tools', async (params) => (await this.listTools(params)).result)
      // Without a list, no tool is known to be read-only.
      .catch(() => []);
    const readOnly = tools.map(objectIn).filter((tool) => objectIn(tool.annotations).readOnlyHint === true);
    const names = new Set(readOnly.map((tool) => tool.name));
    this.readOnlyTools = names;
    this.isFetching = false;
    this.certain ||= [...this.unjudged].some((tool) => !names.has(tool));
    this.unjudged.clear();
    clearTimeout(timer);
    lease.release();
    if (!this.certain) this.cleared();
  }
}
