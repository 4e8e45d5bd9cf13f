// A client's side of a session, as bytes on the wire.
import { initializedNotification, initializeParams } from '../echo/handshake.js';
import { type Message, resultOf } from '../gateway/answers.js';
import type { Part } from '../lines.js';
import { type Lane, nextSerial } from '../load.js';
import { cargoOf, keyOf, unload } from './cargo.js';
import { argumentsOf, type Cell, checkReply, type Reply } from './cells.js';

/** Sends one message. With an id, it resolves with all that the client hears of that request. */
export type Line = (message: readonly Part[], id?: number) => Promise<readonly Heard[]>;

export interface Heard extends Message {
  readonly params?: { readonly progressToken?: unknown; readonly progress?: unknown };
}

export interface Wire {
  /** A line for one request at a time, which lasts until `hangUp`. */
  line(method: string, tool: string): Line;
  hangUp(): void;
  /** What each request has in its `_meta`. */
  readonly meta?: object;
}

const start = (id: number, method: string): string =>
  `{"jsonrpc":"2.0","id":${id},"method":"${method}","params":`;

function requestOf(cell: Cell, id: number, tool: string, meta: object | undefined): Part[] {
  const _meta = cell.progress ? { ...meta, progressToken: id } : meta;
  if (cell.tools) return [`${start(id, 'tools/list')}${JSON.stringify({ _meta })}}`];
  const params = JSON.stringify({ _meta, name: tool, arguments: argumentsOf(cell, id) });
  const open = start(id, 'tools/call') + params.slice(0, -2);
  return cell.up ? [`${open},"${keyOf(cell.up)}":`, cargoOf(cell.up), '}}}'] : [`${open}}}}`];
}

export function replyIn(heard: readonly Heard[], id: number): Reply {
  const progress = heard.flatMap(({ params }) => (params?.progressToken === id ? [params.progress] : []));
  return { result: resultOf(heard, id), progress };
}

export function laneOn(wire: Wire, cell: Cell, tool: string): Lane {
  const line = wire.line(cell.tools ? 'tools/list' : 'tools/call', tool);
  return async (id) =>
    checkReply(cell, id, replyIn(await line(requestOf(cell, id, tool, wire.meta), id), id));
}

export async function shakeHands(wire: Wire): Promise<Wire> {
  const [line, id] = [wire.line('initialize', ''), nextSerial()];
  resultOf(await line([`${start(id, 'initialize')}${JSON.stringify(initializeParams)}}`], id), id);
  await line([initializedNotification]);
  wire.hangUp();
  return wire;
}

interface Waiter {
  readonly heard: Heard[];
  resolve(heard: Heard[]): void;
  reject(error: unknown): void;
}

/** Sorts the messages of one stream by the request that they belong to. A progress token is its request's id. */
export class Inbox {
  readonly #waiting = new Map<unknown, Waiter>();

  expect(id: number | undefined): Promise<Heard[]> {
    if (id === undefined) return Promise.resolve([]);
    return new Promise((resolve, reject) => this.#waiting.set(id, { heard: [], resolve, reject }));
  }

  hear(message: Heard): void {
    const waiter = this.#waiting.get(message.id ?? message.params?.progressToken);
    waiter?.heard.push(message);
    if (this.#waiting.delete(message.id)) waiter?.resolve(waiter.heard);
  }

  /** `isWrapped` is for the browser API, whose events hold the message under `data`. */
  read(json: Buffer, isWrapped = false): void {
    try {
      const value = JSON.parse(unload(json).toString());
      this.hear(isWrapped ? value.data : value);
    } catch (error) {
      for (const { reject } of this.#waiting.values()) reject(error);
    }
  }
}
