import { request } from '../message/build.js';
import { objectIn } from '../message/json.js';
import type { Upstream } from '../upstream/upstream.js';
import { allPages } from './pages.js';

const MAX_UNJUDGED_TOOLS = 1000;

/**
 * Whether a connection has served a tool call that is not annotated read-only. The annotations are fetched
 * beside the first call, never before it; until they arrive, a call counts as one that changed something.
 */
export class PrivateState {
  private certain = false;
  private readOnlyTools: Set<unknown> | undefined;
  /** Tools that were called while the annotations were on their way. */
  private readonly unjudged = new Set<unknown>();

  /** `cleared` is called when calls that had counted turn out to be read-only. */
  constructor(private readonly cleared: () => void) {}

  get exists(): boolean {
    return this.certain || this.unjudged.size > 0;
  }

  called(tool: unknown, upstream: Upstream): void {
    if (this.certain) return;
    if (this.readOnlyTools) {
      this.certain = !this.readOnlyTools.has(tool);
      return;
    }
    if (this.unjudged.size === 0) void this.judge(upstream);
    this.certain = this.unjudged.add(tool).size > MAX_UNJUDGED_TOOLS;
  }

  toolsChanged(): void {
    this.readOnlyTools = undefined;
  }

  private async judge(upstream: Upstream): Promise<void> {
    const tools = await allPages(
      'tools',
      async (params) => (await upstream.ask(request('tools/list', params))).result,
    )
      // Without a list, no tool is known to be read-only.
      .catch(() => []);
    const readOnly = tools.map(objectIn).filter((tool) => objectIn(tool.annotations).readOnlyHint === true);
    const names = new Set(readOnly.map((tool) => tool.name));
    this.readOnlyTools = names;
    this.certain ||= [...this.unjudged].some((tool) => !names.has(tool));
    this.unjudged.clear();
    if (!this.certain) this.cleared();
  }
}
