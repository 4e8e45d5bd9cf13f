import { writeSync } from 'node:fs';
import { type Level, type Logger, pino, stdTimeFunctions } from 'pino';
import type { EventListener, MoorageEvent } from '../events.js';
import { clipped } from '../gateway/observe/call-facts.js';
import { LineSink } from '../gateway/observe/line-sink.js';

const MAX_FIELD_LENGTH = 8192;
const MAX_LISTED = 100;

function droppedLine(count: number): string {
  return `${JSON.stringify({ level: 'warn', time: new Date().toISOString(), count, msg: 'log.dropped' })}\n`;
}

/** A log that nobody reads neither stalls the gateway nor keeps it from exiting. */
export function stderrSink(): LineSink {
  // Asking Node for the stream is what makes a pipe non-blocking.
  const sink = new LineSink(process.stderr.fd, { gap: droppedLine });
  process.once('exit', () => {
    const lost = sink.closeNow();
    try {
      if (lost > 0) writeSync(process.stdout.fd, droppedLine(lost));
    } catch {
      // Nobody reads that either.
    }
  });
  return sink;
}

export function createLogger(level: string, sink: LineSink): Logger {
  return pino(
    {
      level,
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    sink,
  );
}

function levelOf(event: MoorageEvent): Level {
  switch (event.type) {
    case 'connection.closed':
      return event.error === undefined ? 'info' : 'warn';
    case 'audit.failing':
    case 'audit.dropped':
      return 'error';
    case 'config.rejected':
    case 'state.lost':
    case 'events.dropped':
    case 'catalog.unsaved':
    case 'lease.long':
    case 'limit.reached':
    case 'store.down':
    case 'replica.unreachable':
      return 'warn';
    default:
      return 'info';
  }
}

/** Clients choose some of an event's text, such as the names of the servers that they bring. */
function bounded(value: unknown): unknown {
  if (typeof value === 'string') return clipped(value, MAX_FIELD_LENGTH);
  if (!Array.isArray(value)) return value;
  const items = value.slice(0, MAX_LISTED).map((item) => clipped(String(item)));
  return value.length > MAX_LISTED ? [...items, '…'] : items;
}

export function logEvents(logger: Logger): EventListener {
  return (event) => {
    const { type, ...fields } = event;
    const entries = Object.entries(fields).map(([key, value]) => [key, bounded(value)]);
    logger[levelOf(event)](Object.fromEntries(entries), type);
  };
}
