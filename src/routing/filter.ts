import type { Settings } from '../config/types.js';
import { invalidParams } from '../message/build.js';
import { encodeJson } from '../message/bytes.js';
import { filterList, withResult } from '../message/edit.js';
import type { Message } from '../message/message.js';
import { type Caller, type Cancellable, mapAnswer, settle } from './channel.js';

export type ToolTest = (name: string) => boolean;

/** What `includeTools` and `excludeTools` allow; undefined if that is everything. */
export function toolTestOf({ includeTools, excludeTools }: Settings): ToolTest | undefined {
  if (includeTools === undefined && excludeTools.length === 0) return undefined;
  const included = includeTools && new Set(includeTools);
  const excluded = new Set(excludeTools);
  return (name) => (included?.has(name) ?? true) && !excluded.has(name);
}

function unknownTool(name: unknown): Message {
  return invalidParams(`Unknown tool: ${JSON.stringify(name)}`);
}

/** Applies `allows` to calls as well as lists. A hidden tool looks like no tool. */
export function filterTools(
  allows: ToolTest,
  recognize: (list: Message) => Message,
  message: Message,
  caller: Caller,
  send: (caller: Caller) => Cancellable,
): Cancellable {
  const passes = ({ name }: { readonly name?: unknown }): boolean => typeof name === 'string' && allows(name);
  if (message.method === 'tools/list') {
    return send(mapAnswer(caller, (response) => filterList(recognize(response), 'tools', passes)));
  }
  if (message.method !== 'tools/call' || passes(message.params)) return send(caller);
  return settle(caller, unknownTool(message.params.name));
}

/** A list that was filtered for one principal must not be cached for others. */
export function privately(list: Message): Message {
  return list.result.cacheScope === 'public'
    ? withResult(list, [], { cacheScope: encodeJson('private') })
    : list;
}
