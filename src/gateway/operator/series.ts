import type { Sample } from './contract.js';

const SECONDS_KEPT = 120;
/** Latencies fall into buckets a quarter of a doubling wide, from 1/16 ms to about an hour. */
const BUCKETS_PER_DOUBLING = 4;
const BUCKETS = 104;
const SHORTEST_MS = 1 / 16;

interface Tally {
  calls: number;
  errors: number;
  readonly latencies: Uint32Array;
}

function emptyTally(): Tally {
  return { calls: 0, errors: 0, latencies: new Uint32Array(BUCKETS) };
}

function quantile({ calls, latencies }: Tally, share: number): number | undefined {
  let seen = 0;
  for (const [bucket, count] of latencies.entries()) {
    seen += count;
    if (count > 0 && seen >= calls * share) return SHORTEST_MS * 2 ** (bucket / BUCKETS_PER_DOUBLING);
  }
  return undefined;
}

/** Rate, errors and latency for each recent second and server. */
export class Series {
  private readonly seconds = new Map<number, Map<string, Tally>>();
  private readonly first = Math.floor(Date.now() / 1000);

  add(at: number, server: string, duration: number, isError: boolean): void {
    const second = Math.floor(at / 1000);
    let servers = this.seconds.get(second);
    if (!servers) {
      for (const old of this.seconds.keys()) if (old < second - SECONDS_KEPT) this.seconds.delete(old);
      servers = new Map();
      this.seconds.set(second, servers);
    }
    let tally = servers.get(server);
    if (!tally) {
      tally = emptyTally();
      servers.set(server, tally);
    }
    const bucket = Math.round(Math.log2(Math.max(duration / SHORTEST_MS, 1)) * BUCKETS_PER_DOUBLING);
    (tally.latencies[Math.min(bucket, BUCKETS - 1)] as number)++;
    tally.calls++;
    if (isError) tally.errors++;
  }

  /** Of one server, or of all. */
  samples(server: string | undefined): Sample[] {
    const now = Math.floor(Date.now() / 1000);
    const samples: Sample[] = [];
    for (let second = Math.max(this.first, now - SECONDS_KEPT); second < now; second++) {
      const sum = emptyTally();
      for (const [name, { calls, errors, latencies }] of this.seconds.get(second) ?? []) {
        if (server !== undefined && name !== server) continue;
        sum.calls += calls;
        sum.errors += errors;
        for (let bucket = 0; bucket < BUCKETS; bucket++)
          (sum.latencies[bucket] as number) += latencies[bucket] as number;
      }
      const { calls, errors } = sum;
      samples.push({
        at: second * 1000,
        calls,
        errors,
        medianMs: quantile(sum, 0.5),
        p99Ms: quantile(sum, 0.99),
      });
    }
    return samples;
  }
}
