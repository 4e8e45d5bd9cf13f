import { z } from 'zod';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
export const MIB = 2 ** 20;

/** Past 2^31 - 1 ms, a little under 25 days, `setTimeout` fires at once. */
export const MAX_DURATION = 24 * DAY;

const TIME_UNITS = new Map(
  Object.entries({ ms: 1, s: SECOND, sec: SECOND, m: MINUTE, min: MINUTE, h: HOUR, d: DAY }),
);
const SIZE_UNITS = new Map(
  Object.entries({ b: 1, kb: 1e3, mb: 1e6, gb: 1e9, kib: 2 ** 10, mib: MIB, gib: 2 ** 30 }),
);

/** The amount in the base unit, or NaN. A positive amount never rounds to 0, which can mean "no limit". */
function amountOf(value: unknown, units: ReadonlyMap<string, number>): number {
  let amount = typeof value === 'number' ? value : Number.NaN;
  if (typeof value === 'string') {
    const [, digits, unit] = /^(\d*\.?\d+)\s*([a-z]*)$/.exec(value.trim().toLowerCase()) ?? [];
    amount = Number(digits) * (unit ? (units.get(unit) ?? Number.NaN) : 1);
  }
  if (amount < 0) return Number.NaN;
  return amount > 0 ? Math.max(1, Math.round(amount)) : amount;
}

function quantity(units: ReadonlyMap<string, number>, expected: string): z.ZodType<number> {
  const unit = [...units.keys()]
    .map((name) => name.replace(/./g, (c) => `[${c}${c.toUpperCase()}]`))
    .join('|');
  return z
    .preprocess((value) => amountOf(value, units), z.number(`must be ${expected}.`))
    .meta({ type: ['number', 'string'], minimum: 0, pattern: `^\\s*\\d*\\.?\\d+\\s*(${unit})?\\s*$` });
}

export const duration = quantity(
  TIME_UNITS,
  'a duration: milliseconds, or text such as "250ms", "30s", "5m" or "1h"',
).refine((ms) => ms <= MAX_DURATION, 'must be at most 24 days.');

export const positiveDuration = duration.refine((ms) => ms > 0, 'must be longer than 0.');

export const size = quantity(SIZE_UNITS, 'a size: bytes, or text such as "512KiB" or "16MiB"').refine(
  (bytes) => bytes > 0,
  'must be more than 0.',
);

export function count(least: number): z.ZodType<number> {
  const expected = `must be a whole number, ${least} or more.`;
  return z.int(expected).min(least, expected);
}
