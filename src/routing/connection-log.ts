import type { LogSource } from '../upstream/link.js';
import { LogLimit } from './log-limit.js';
import type { Switchboard } from './switchboard.js';

const MAX_EARLY_LINES = 100;

/** Takes one connection's log lines to the operator, and to the session that watches its process. */
export class ConnectionLog {
  /** What a spare has logged, for the session that takes it. */
  private readonly early: [string, LogSource][] = [];
  private readonly limit = new LogLimit((notice) => this.emit(notice, 'protocol'));

  constructor(private readonly board: Switchboard) {}

  add(line: string, source: LogSource): void {
    if (this.limit.admits(line)) this.emit(line, source);
  }

  /** Gives the early lines to the watcher, though not from within the call that made it one. */
  handOver(): void {
    queueMicrotask(() => {
      for (const [line, source] of this.early.splice(0)) this.board.watcher?.log(line, source);
    });
  }

  forgetEarly(): void {
    this.early.length = 0;
  }

  flush(): void {
    this.limit.flush();
  }

  private emit(line: string, source: LogSource): void {
    const { server, connection, owner, watcher } = this.board;
    server.events.emit({ type: 'server.log', server: server.name, connection: connection.id, source, line });
    if (owner) watcher?.log(line, source);
    else if (this.early.push([line, source]) > MAX_EARLY_LINES) this.early.shift();
  }
}
