import type { Bytes } from '../message/bytes.js';
import type { Message } from '../message/message.js';

const MAX_MEMO_BYTES = 1024 * 1024;

/** All that another gateway needs to carry a session on. It is plain JSON. */
export interface Memo {
  /** The requests that set the session up, oldest first: its handshake, log level and subscriptions. */
  readonly setup: readonly Bytes[];
  /** The servers that hold private state of it. */
  readonly stateful: readonly string[];
}

/** Later requests with the same key replace earlier ones. */
function keyOf({ method, params }: Message): string {
  return method.startsWith('resources/') ? `resource ${params.uri}` : method;
}

export function isSetup({ method }: Message): boolean {
  return (
    method === 'initialize' ||
    method === 'logging/setLevel' ||
    method === 'resources/subscribe' ||
    method === 'resources/unsubscribe'
  );
}

/** Keeps a session's memo, and reports each change. */
export class MemoKeeper {
  private readonly setup = new Map<string, Bytes>();
  private readonly stateful: Set<string>;
  private bytes = 0;
  /** Set while the latest change is on its way to wherever it is kept. */
  unsaved: Promise<void> | undefined;

  constructor(
    private readonly changed: (memo: Memo) => unknown,
    setup: readonly Message[],
    stateful: readonly string[],
  ) {
    this.stateful = new Set(stateful);
    for (const request of setup) this.keep(request);
  }

  /** A set-up request has succeeded. False if the memo is full. */
  granted(request: Message): boolean {
    const before = this.setup.get(keyOf(request));
    if (before === request.bytes) return true;
    const fits = this.keep(request);
    this.report();
    return fits;
  }

  readonly onState = (server: string, exists: boolean): void => {
    if (this.stateful.has(server) === exists) return;
    if (exists) this.stateful.add(server);
    else this.stateful.delete(server);
    this.report();
  };

  private keep(request: Message): boolean {
    const key = keyOf(request);
    this.bytes -= this.setup.get(key)?.length ?? 0;
    this.setup.delete(key);
    if (request.method === 'resources/unsubscribe') return true;
    if (this.bytes + request.bytes.length > MAX_MEMO_BYTES) return false;
    this.bytes += request.bytes.length;
    this.setup.set(key, request.bytes);
    return true;
  }

  private report(): void {
    const saving = this.changed({ setup: [...this.setup.values()], stateful: [...this.stateful] });
    if (!(saving instanceof Promise)) return;
    const unsaved = saving.then(() => {
      if (this.unsaved === unsaved) this.unsaved = undefined;
    });
    this.unsaved = unsaved;
  }
}
