import { quantile } from './statistics.js';

/** Makes one call and checks its answer. `serial` is never repeated in this process. */
export type Lane = (serial: number) => Promise<void>;

export interface Round {
  readonly calls: number;
  readonly seconds: number;
  readonly medianMs: number;
  readonly p99Ms: number;
}

let lastSerial = 0;

export const nextSerial = (): number => ++lastSerial;

/** Keeps one call in flight on each lane. The round ends with the last answer, so slow calls count in full. */
export async function drive(lanes: readonly Lane[], seconds: number): Promise<Round> {
  const latencies: number[] = [];
  const start = performance.now();
  const end = start + seconds * 1000;
  await Promise.all(
    lanes.map(async (lane) => {
      let sent = performance.now();
      do {
        await lane(nextSerial());
        const answered = performance.now();
        latencies.push(answered - sent);
        sent = answered;
      } while (sent < end);
    }),
  );
  const elapsed = (performance.now() - start) / 1000;
  const sorted = Float64Array.from(latencies).sort();
  return {
    calls: sorted.length,
    seconds: elapsed,
    medianMs: quantile(sorted, 0.5),
    p99Ms: quantile(sorted, 0.99),
  };
}
