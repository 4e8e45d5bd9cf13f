import { destination, type Level, type Logger, pino, stdTimeFunctions } from 'pino';
import type { EventListener, MoorageEvent } from '../events.js';

/** Past this much unwritten output, lines are dropped: a log that nobody reads must not stall the gateway. */
const MAX_UNWRITTEN_BYTES = 4 * 1024 * 1024;

export function createLogger(level: string): Logger {
  return pino(
    {
      level,
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    destination({ fd: 2, sync: false, maxLength: MAX_UNWRITTEN_BYTES }),
  );
}

function levelOf(event: MoorageEvent): Level {
  switch (event.type) {
    case 'connection.closed':
      return event.error === undefined ? 'info' : 'warn';
    case 'config.rejected':
    case 'store.down':
    case 'replica.unreachable':
    case 'state.lost':
    case 'events.dropped':
    case 'catalog.unsaved':
    case 'lease.long':
    case 'limit.reached':
      return 'warn';
    default:
      return 'info';
  }
}

export function logEvents(logger: Logger): EventListener {
  return (event) => {
    const { type, ...fields } = event;
    logger[levelOf(event)](fields, type);
  };
}
