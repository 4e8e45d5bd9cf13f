/** Stands in a cell that has no value. */
export const NONE = '–';

const whole = new Intl.NumberFormat('en-US');
const rounded = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });
const timeOfDay = { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' } as const;
const toSeconds = new Intl.DateTimeFormat('en-US', timeOfDay);
const toMilliseconds = new Intl.DateTimeFormat('en-US', { ...timeOfDay, fractionalSecondDigits: 3 });

export const count = (value: number): string => whole.format(value);
export const clockTime = (at: number): string => toSeconds.format(at);
export const preciseTime = (at: number): string => toMilliseconds.format(at);
export const plural = (value: number, noun: string): string =>
  `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export function bytes(value: number | undefined): string {
  if (value === undefined) return NONE;
  const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), 3);
  return `${rounded.format(value / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
}

export function latency(ms: number): string {
  if (ms >= 60_000) return span(ms);
  return ms >= 1000 ? `${rounded.format(ms / 1000)} s` : `${rounded.format(Number(ms.toFixed(2)))} ms`;
}

/** A length of time in its two largest units. */
export function span(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${seconds}s`;
  if (hours === 0) return `${minutes}m ${seconds % 60}s`;
  return hours < 24 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
