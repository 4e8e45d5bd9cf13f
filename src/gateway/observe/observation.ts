import type { IncomingMessage, ServerResponse } from 'node:http';
import type { ResolvedConfig } from '../../config/types.js';
import { messageOf } from '../../errors.js';
import type { CallEvent } from '../../events.js';
import type { Core } from '../../session/core.js';
import { refuse } from '../http/refusal.js';
import type { Account } from '../limits/account.js';
import { AuditLog } from './audit.js';
import { spanRecorder } from './spans.js';
import { Tally } from './tally.js';

type CallListener = (call: CallEvent) => void;

/** Metrics, spans and the audit log, as the config asks for them. With all three off, it subscribes to nothing. */
export class Observation {
  private tally: Tally | undefined;
  private audit: AuditLog | undefined;
  private subscriptions: (() => void)[] = [];
  /** Of audit logs that have been replaced. */
  private closing: Promise<unknown> = Promise.resolve();
  private droppedEarlier = 0;

  constructor(
    private readonly core: Core,
    private readonly total: Account,
    private readonly droppedLogLines: () => number = () => 0,
  ) {}

  /** Follows the gateway's config from now on. Call it before anything can happen that should be counted. */
  async start(): Promise<void> {
    this.prepare(this.core.config)();
    this.core.followers.push(this.prepare);
    // Node's own figures begin when this is loaded.
    if (this.tally) await import('./metrics.js');
  }

  /** Answers `/metrics`, for a request that has the right to them. */
  async metrics(req: IncomingMessage, res: ServerResponse): Promise<void> {
    const { tally } = this;
    if (!tally) return refuse(res, 404, 'Metrics are off. Set "moorage.metrics" to true, or pass --metrics');
    if (req.method !== 'GET' && req.method !== 'HEAD')
      return refuse(res, 405, 'Use GET', { headers: { Allow: 'GET, HEAD' } });
    try {
      const { scrape, CONTENT_TYPE } = await import('./metrics.js');
      const audit = this.droppedEarlier + (this.audit?.dropped ?? 0);
      const text = await scrape(tally, this.core, this.total, { main: this.droppedLogLines(), audit });
      res.writeHead(200, { 'Content-Type': CONTENT_TYPE, 'Cache-Control': 'no-store' }).end(text);
    } catch (error) {
      refuse(res, 500, `The metrics could not be collected: ${messageOf(error)}`);
    }
  }

  /** Call it once the last call has ended. */
  async close(): Promise<void> {
    this.unsubscribe();
    this.replaceAudit(undefined);
    await this.closing;
  }

  /** Throws `CONFIG_INVALID` if the config asks for what cannot be had. Nothing changes until the result is called. */
  private readonly prepare = (config: ResolvedConfig): (() => void) => {
    const { traces, auditLog } = config.gateway;
    const recordSpan = traces ? spanRecorder() : undefined;
    const kept = auditLog !== undefined && this.audit?.writesTo(auditLog) ? this.audit : undefined;
    const audit =
      auditLog === undefined ? undefined : (kept ?? new AuditLog(auditLog, this.core.servers.events));
    // Another part of the gateway may yet turn the config down.
    queueMicrotask(() => audit !== this.audit && void audit?.close());
    return () => {
      this.replaceAudit(audit);
      this.subscribe(config, recordSpan);
    };
  };

  private replaceAudit(next: AuditLog | undefined): void {
    const old = this.audit;
    this.audit = next;
    if (!old || old === next) return;
    const { dropped } = old;
    this.droppedEarlier += dropped;
    const closed = old.close().then(() => (this.droppedEarlier += old.dropped - dropped));
    this.closing = Promise.all([this.closing, closed]).then(() => {});
  }

  private subscribe({ gateway, servers }: ResolvedConfig, recordSpan: CallListener | undefined): void {
    const { events } = this.core.servers;
    this.tally = gateway.metrics ? (this.tally ?? new Tally()) : undefined;
    const { tally, audit } = this;
    const listeners: CallListener[] = [];
    this.unsubscribe();
    if (tally) {
      tally.keepFor(servers.map(({ name }) => name));
      listeners.push((call) => tally.call(call));
      this.subscriptions.push(
        events.subscribe((event) => tally.event(event)),
        events.subscribeToWaits((server, ms) => tally.wait(server, ms)),
      );
    }
    if (audit) listeners.push((call) => audit.record(call));
    if (recordSpan) listeners.push(recordSpan);
    this.subscriptions.push(...listeners.map((listener) => events.subscribeToCalls(listener)));
  }

  private unsubscribe(): void {
    for (const unsubscribe of this.subscriptions.splice(0)) unsubscribe();
  }
}
