import type { Server as HttpServer } from 'node:http';
import { Server as NetServer } from 'node:net';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 20;
/** A turn that took longer may have let a connection in behind its look at the port. */
const QUIET_TURN_MS = 0.2;
/** A steady stream of new connections gets no quiet turn, and must not keep the port open. */
const MAX_ACCEPT_TURNS = 1000;

/**
 * A balancer cannot repeat a POST that it wrote to a connection which then closed. So new connections are refused
 * first, open ones are asked to close after their next response, and only those that stay idle may be cut.
 */
export class ClosingPort {
  readonly closed: Promise<void>;
  private usedAt = 0;

  constructor(private readonly http: HttpServer) {
    this.closed = this.close();
  }

  /** Cuts the idle connections after `lull` milliseconds with no request and nothing busy. It waits that long even past `deadline`. */
  async settled(lull: number, deadline: number, isBusy: () => boolean): Promise<void> {
    const began = performance.now();
    const end = Math.max(deadline, began + lull);
    while (performance.now() < Math.min(Math.max(began, this.usedAt) + lull, end)) {
      if (isBusy()) this.usedAt = performance.now();
      await sleep(POLL_MS);
      // Timers run before sockets are read, and a process that was held up has requests waiting.
      await nextTurn();
    }
    // At once, since a request that came in later would find a replica that can no longer pass it on.
    this.http.closeIdleConnections();
  }

  private async close(): Promise<void> {
    const { http } = this;
    let accepted = 0;
    http.on('connection', () => accepted++);
    await nextTurn();
    // Closing resets the connections that wait to be accepted.
    for (let turn = 0; turn < MAX_ACCEPT_TURNS; turn++) {
      const began = performance.now();
      accepted = 0;
      await nextTurn();
      if (accepted === 0 && performance.now() - began < QUIET_TURN_MS) break;
    }
    NetServer.prototype.close.call(http);
    http.prependListener('request', (_req, res) => {
      this.usedAt = performance.now();
      res.setHeader('Connection', 'close');
    });
  }
}
