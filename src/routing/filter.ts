import type { Settings } from '../config/types.js';
import { rpcError } from '../message/build.js';
import { filterList } from '../message/edit.js';
import type { Message } from '../message/message.js';
import { INVALID_PARAMS } from '../message/rpc-codes.js';
import { type Caller, type Cancellable, mapAnswer, SETTLED } from './channel.js';

export function filtersTools({ includeTools, excludeTools }: Settings): boolean {
  return includeTools !== undefined || excludeTools.length > 0;
}

function allows({ includeTools, excludeTools }: Settings, name: unknown): boolean {
  return typeof name === 'string' && (includeTools?.includes(name) ?? true) && !excludeTools.includes(name);
}

/** Applies `includeTools` and `excludeTools` to calls as well as lists. A hidden tool looks like no tool. */
export function filterTools(
  settings: Settings,
  message: Message,
  caller: Caller,
  send: (caller: Caller) => Cancellable,
): Cancellable {
  if (message.method === 'tools/list') {
    return send(
      mapAnswer(caller, (response) => filterList(response, 'tools', (tool) => allows(settings, tool.name))),
    );
  }
  if (message.method !== 'tools/call' || allows(settings, message.params.name)) return send(caller);
  caller.answer(
    rpcError({ code: INVALID_PARAMS, message: `Unknown tool: ${JSON.stringify(message.params.name)}` }),
  );
  return SETTLED;
}
