/** The time of day of a `performance.now()` reading. The two clocks drift apart while a machine sleeps. */
export function wallTime(reading: number): number {
  return Math.round(Date.now() - performance.now() + reading);
}
