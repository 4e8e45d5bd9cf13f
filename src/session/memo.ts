import type { Bytes } from '../message/bytes.js';
import type { Message } from '../message/message.js';

const MAX_MEMO_BYTES = 1024 * 1024;
export const NONE: readonly never[] = [];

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
  /** Lists, because a dormant session keeps them, and an empty map costs more than a handshake. */
  private setup: readonly Bytes[] = NONE;
  /** The key of each request in `setup`. */
  private keys: readonly string[] = NONE;
  /** Set while the latest change is on its way to wherever it is kept. */
  unsaved: Promise<void> | undefined;

  constructor(
    private readonly changed: (memo: Memo) => unknown,
    setup: readonly Message[],
    private stateful: readonly string[],
  ) {
    for (const request of setup) this.keep(request);
  }

  /** A set-up request has succeeded. False if the memo is full. */
  granted(request: Message): boolean {
    const before = this.setup[this.keys.indexOf(keyOf(request))];
    if (before === request.bytes) return true;
    const fits = this.keep(request);
    this.report();
    return fits;
  }

  onState(server: string, exists: boolean): void {
    if (this.stateful.includes(server) === exists) return;
    this.stateful = exists ? [...this.stateful, server] : this.stateful.filter((other) => other !== server);
    this.report();
  }

  private keep(request: Message): boolean {
    const key = keyOf(request);
    const index = this.keys.indexOf(key);
    if (index >= 0) {
      this.keys = this.keys.toSpliced(index, 1);
      this.setup = this.setup.toSpliced(index, 1);
    }
    if (request.method === 'resources/unsubscribe') return true;
    const size = this.setup.reduce((sum, { length }) => sum + length, request.bytes.length);
    if (size > MAX_MEMO_BYTES) return false;
    this.keys = this.keys.concat(key);
    this.setup = this.setup.concat(request.bytes);
    return true;
  }

  private report(): void {
    const saving = this.changed({ setup: this.setup, stateful: this.stateful });
    if (!(saving instanceof Promise)) return;
    const unsaved = saving.then(() => {
      if (this.unsaved === unsaved) this.unsaved = undefined;
    });
    this.unsaved = unsaved;
  }
}
