import { MoorageError } from '../../errors.js';
import { requestLike } from '../../message/build.js';
import { encodeJson } from '../../message/bytes.js';
import { filterList } from '../../message/edit.js';
import { headersFor } from '../../message/headers.js';
import { objectIn } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { allPages } from '../../message/pages.js';
import { type ParamHeader, paramHeadersOf } from '../../message/param-headers.js';
import { housekeepingTimer } from '../../time.js';
import { type Ending, Post } from './post.js';
import type { Remote } from './remote.js';

const MAX_TOOLS = 100_000;
/** Calls go on without the list after this long; a server that needs the headers then says so. */
const LIST_LIMIT_MS = 10_000;
/** The link's users number their requests, so this id is never theirs. */
const LIST_ID = encodeJson('moorage-tools');

/** Which arguments each tool of a modern server wants mirrored in headers. */
export class ToolHeaders {
  private readonly byTool = new Map<unknown, readonly ParamHeader[]>();
  private fetching: Promise<MoorageError | undefined> | undefined;
  private giveUp: (() => void) | undefined;

  constructor(private readonly remote: Remote) {}

  /** Undefined for a tool that has not been looked up yet. */
  of(call: Message): readonly ParamHeader[] | undefined {
    return this.byTool.get(call.params.name);
  }

  forget(): void {
    this.byTool.clear();
  }

  /** Returns the list without the tools whose annotations are invalid. */
  learn(list: Message): Message {
    const { tools } = list.result;
    const valid: boolean[] = [];
    for (const tool of Array.isArray(tools) ? tools.map(objectIn) : []) {
      const params = paramHeadersOf(tool);
      const isValid = typeof params !== 'string';
      if (!isValid)
        this.remote.log(`lists the tool ${JSON.stringify(tool.name)}, which is left out: ${params}`);
      this.remember(tool.name, isValid ? params : []);
      valid.push(isValid);
    }
    let index = 0;
    return valid.includes(false) ? filterList(list, 'tools', () => valid[index++] === true) : list;
  }

  /** Lists the tools for the sake of `call`, along with any other call that waits. Gives an error that `call` would meet too. */
  async refresh(call: Message): Promise<MoorageError | undefined> {
    this.fetching ??= this.fetchAll(call).finally(() => {
      this.fetching = undefined;
    });
    const error = await this.fetching;
    if (!error && !this.of(call)) this.remember(call.params.name, []);
    return error;
  }

  close(): void {
    this.giveUp?.();
  }

  private remember(name: unknown, params: readonly ParamHeader[]): void {
    if (this.byTool.size >= MAX_TOOLS) this.forget();
    // A longer name is looked up for each call: callers must not be able to fill the memory.
    if (typeof name === 'string' && name.length <= 1024) this.byTool.set(name, params);
  }

  private async fetchAll(call: Message): Promise<MoorageError | undefined> {
    const timer = housekeepingTimer(LIST_LIMIT_MS, () => this.giveUp?.());
    try {
      await allPages('tools', async (params) => {
        const ending = await this.fetchPage(requestLike(call, 'tools/list', params).withId(LIST_ID));
        if (ending instanceof MoorageError) throw ending;
        return { tools: [], nextCursor: ending && this.learn(ending).result.nextCursor };
      });
      return undefined;
    } catch (error) {
      return error instanceof MoorageError && /^(LOGIN_|UNREACHABLE)/.test(error.code) ? error : undefined;
    } finally {
      clearTimeout(timer);
    }
  }

  private fetchPage(list: Message): Promise<Ending> {
    return new Promise((ended) => {
      const post = new Post(this.remote, list, {
        url: this.remote.url,
        headers: headersFor(list, []),
        privateHeaders: [],
        answered: 'here',
        message: () => {},
        ended,
      });
      this.giveUp = () => {
        post.abort();
        ended(undefined);
      };
    });
  }
}
