import { closeSync, constants, fstatSync, openSync, statSync } from 'node:fs';
import { MoorageError, messageOf } from '../../errors.js';
import type { CallEvent, Events } from '../../events.js';
import { clipped, metaText, nameOf, outcomeOf, rpcCodeOf, uriOf } from './call-facts.js';
import { LineSink, type SinkOwner } from './line-sink.js';

const FORMAT = 1;
const STDOUT = 'stdout';
const TRACE_ID = /^[\da-f]{2}-([\da-f]{32})-/;
/** Without `O_NONBLOCK`, a named pipe that nobody reads would block the gateway. */
const APPEND = constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | (constants.O_NONBLOCK ?? 0);

function open(target: string): number {
  if (target === STDOUT) return process.stdout.fd;
  try {
    return openSync(target, APPEND, 0o600);
  } catch (cause) {
    throw new MoorageError('CONFIG_INVALID', `moorage.auditLog cannot be opened: ${messageOf(cause)}`);
  }
}

function line(msg: string, fields: object): string {
  return `${JSON.stringify({ format: FORMAT, time: new Date().toISOString(), msg, ...fields })}\n`;
}

/** One line of JSON for each call, without its payload. A loss shows in the file, as an event and in the metrics. */
export class AuditLog implements SinkOwner {
  private readonly fd: number;
  private readonly sink: LineSink;
  private reported = 0;
  private closed: Promise<void> | undefined;

  /** Throws `CONFIG_INVALID` if the file cannot be written. */
  constructor(
    private readonly target: string,
    private readonly events: Events,
  ) {
    this.fd = open(target);
    this.sink = new LineSink(this.fd, this);
  }

  /** False once its file has been rotated away. */
  writesTo(target: string): boolean {
    if (target !== this.target || target === STDOUT) return target === this.target;
    const named = statSync(target, { throwIfNoEntry: false });
    const own = fstatSync(this.fd);
    return named?.ino === own.ino && named.dev === own.dev;
  }

  get dropped(): number {
    return this.sink.dropped;
  }

  record(call: CallEvent): void {
    const { server, principal, client, request, response } = call;
    this.sink.write(
      line('call', {
        server: clipped(server),
        principal,
        client: clipped(client),
        method: clipped(request.method),
        name: nameOf(call),
        uri: uriOf(call),
        outcome: outcomeOf(call),
        code: call.code ?? rpcCodeOf(call),
        durationMs: Math.round(call.duration * 1000) / 1000,
        requestBytes: request.bytes.length,
        responseBytes: response?.wire.length ?? 0,
        traceId: TRACE_ID.exec(metaText(call, 'traceparent') ?? '')?.[1],
      }),
    );
  }

  gap(count: number): string {
    this.reportDropped();
    return line('audit.dropped', { count });
  }

  troubled(error: string): void {
    this.events.emit({ type: 'audit.failing', server: '*', error });
  }

  close(): Promise<void> {
    this.closed ??= this.sink.close().then(() => {
      this.reportDropped();
      if (this.target !== STDOUT) closeSync(this.fd);
    });
    return this.closed;
  }

  private reportDropped(): void {
    const count = this.dropped - this.reported;
    this.reported = this.dropped;
    if (count > 0) this.events.emit({ type: 'audit.dropped', server: '*', count });
  }
}
