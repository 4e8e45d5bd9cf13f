import { invalidParams } from '../message/build.js';

const LEVELS: readonly unknown[] = [
  'debug',
  'info',
  'notice',
  'warning',
  'error',
  'critical',
  'alert',
  'emergency',
];

export const BAD_LOG_LEVEL = invalidParams('params.level is not a log level');

export function isLogLevel(value: unknown): value is string {
  return LEVELS.includes(value);
}

/** Whether a message at `level` passes `threshold`. */
export function reaches(level: unknown, threshold: string): boolean {
  return LEVELS.indexOf(level) >= LEVELS.indexOf(threshold);
}
