import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { MoorageError } from '../errors.js';
import { allPages } from '../message/pages.js';
import type { Route } from '../routing/route.js';
import type { ServerConnection, ServerLease } from '../routing/work.js';
import { formatDuration, housekeepingTimer, type Timer } from '../time.js';
import { cancelled, onAbort } from './abort.js';
import { countdown, refuseUnknownOptions, signalOf, timeoutOf } from './arguments.js';
import { sendRequest } from './library-call.js';
import type { Params, RequestOptions } from './types.js';

/** A lease held this long is reported as a possible leak. It is never taken back. */
const SUSPICIOUS_HOLD_MS = 10 * 60 * 1000;

/** One connection, held across calls. It does not idle out, and a retirement waits for its release. */
export interface Lease extends AsyncDisposable {
  listTools(options?: RequestOptions): Promise<Tool[]>;
  callTool(name: string, args?: Params, options?: RequestOptions): Promise<CallToolResult>;
  request<Result = Params>(method: string, params?: Params, options?: RequestOptions): Promise<Result>;
  /** Calls that are still running finish. Releasing again does nothing. */
  release(): void;
}

export class PoolLease implements Lease {
  private released = false;
  private readonly leakTimer: Timer;

  private constructor(
    private readonly route: Route,
    private readonly lease: ServerLease,
    private readonly connection: ServerConnection,
  ) {
    const { name, events } = route.server;
    this.leakTimer = housekeepingTimer(SUSPICIOUS_HOLD_MS, () =>
      events.emit({ type: 'lease.long', server: name, connection: connection.id, holder: route.label }),
    );
  }

  /** A `control` lease is work, which a drain waits for; a `pin` is not. */
  static take(route: Route, kind: 'pin' | 'control', options: RequestOptions): Promise<PoolLease> {
    const taken = new Promise<PoolLease>((resolve, reject) => {
      refuseUnknownOptions(options);
      const signal = signalOf(options);
      let stopListening: (() => void) | undefined;
      let timer: Timer;
      const stopWaiting = (): void => {
        stopListening?.();
        clearTimeout(timer);
      };
      const timeout = timeoutOf(options) ?? Infinity;
      if (signal?.aborted) throw cancelled(signal, 'not-sent');
      route.beginUse();
      const lease = route.server.pool.acquire(route, kind, {
        label: route.label,
        granted: (held, connection) => {
          stopWaiting();
          resolve(new PoolLease(route, held, connection));
        },
        refused: (error) => {
          stopWaiting();
          route.endUse();
          reject(error);
        },
      });
      if (lease.state !== 'waiting') return;
      if (signal) stopListening = onAbort(signal, () => lease.refuse(cancelled(signal, 'not-sent')));
      timer = housekeepingTimer(timeout, () => {
        const message = `Server "${route.server.name}" was not ready within ${formatDuration(timeout)}`;
        lease.refuse(new MoorageError('CALL_TIMEOUT', message));
      });
    });
    // A scope whose options were refused has no other use that would end.
    route.checkVacant();
    return taken;
  }

  async listTools(options: RequestOptions = {}): Promise<Tool[]> {
    const remaining = countdown(options);
    return allPages('tools', (params) => this.request('tools/list', params, remaining())) as Promise<Tool[]>;
  }

  callTool(name: string, args: Params = {}, options?: RequestOptions): Promise<CallToolResult> {
    return this.request('tools/call', { name, arguments: args }, options);
  }

  request<Result = Params>(method: string, params?: Params, options: RequestOptions = {}): Promise<Result> {
    if (this.released) return Promise.reject(new MoorageError('CLOSED', 'This lease has been released'));
    return sendRequest(this.route, method, params, options, this.connection) as Promise<Result>;
  }

  release(): void {
    if (this.released) return;
    this.released = true;
    clearTimeout(this.leakTimer);
    this.lease.release();
    this.route.endUse();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.release();
  }
}
