import { commandLine } from '../../bench/system/procfs.js';
import type { Oracle } from '../oracle/oracle.js';
import type { Reading } from '../oracle/tally.js';
import type { RemoteServers } from '../server/remote.js';
import { SERVERS } from '../servers.js';
import { outlast } from '../time.js';
import type { Site } from './site.js';

/** The timers that end an abandoned session, five seconds to stop its tree, and as much again for a busy machine. */
export const REAP_MS = 15_000;
/** Beyond what a fresh process has: those that Node and Moorage set up on first use, and keep. */
const SPARE_DESCRIPTORS = 3;
/** Each server also has one timer for all its calls' deadlines, which is left to run out. */
const SPARE_TIMERS = 2 + SERVERS.length;
/** Beyond the first lull: compiled code, and the records that fill up to a cap, such as the operator's log. */
const SPARE_HEAP_MIB = 6;

export const mib = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

export function listed(pids: readonly number[]): string | undefined {
  const names = pids.slice(0, 5).map((pid) => `${pid} (${commandLine(pid).join(' ').trim().slice(0, 200)})`);
  return pids.length === 0 ? undefined : `${pids.length} processes, such as ${names.join(', ')}`;
}

/** Judges what a site still holds once all its clients have gone. */
export class Leftovers {
  #fresh: Omit<Reading, 'site'> | undefined;
  #firstHeap: number | undefined;

  constructor(
    readonly site: Site,
    readonly remote: RemoteServers,
    readonly oracle: Oracle,
  ) {}

  /** Only a process that has been measured before its first client is measured again. */
  async measureFresh(): Promise<void> {
    this.#fresh = await this.site.host?.probe();
  }

  async judge(): Promise<void> {
    const { site, oracle } = this;
    const left =
      (await outlast(REAP_MS, () => this.#outside())) ?? (await outlast(REAP_MS, () => this.#inside()));
    if (left) oracle.breach(2, `With no client left, ${site.name} still has ${left}`);
    if (left || !this.#fresh || !site.host) return;
    const reading = { site: site.name, ...(await site.host.probe()) };
    oracle.tally.readings.push(reading);
    this.#firstHeap ??= reading.heapBytes;
    if (reading.heapBytes > this.#firstHeap + SPARE_HEAP_MIB * 2 ** 20)
      oracle.breach(
        5,
        `The heap of ${site.name} grew from ${mib(this.#firstHeap)} to ${mib(reading.heapBytes)}`,
      );
  }

  async #outside(): Promise<string | undefined> {
    const { site, remote } = this;
    const sessions = remote.sessionsOf(site.name);
    if (sessions.length > 0)
      return `remote sessions that got no DELETE: ${sessions.map((id) => remote.describe(id)).join(', ')}`;
    const status = await site.operate?.('GET', 'status');
    const live = status ? JSON.parse(status).sessions.live : 0;
    return live > 0 ? `${live} live sessions` : listed(site.serverProcesses());
  }

  async #inside(): Promise<string | undefined> {
    const fresh = this.#fresh;
    if (!fresh || !this.site.host) return undefined;
    const { descriptors, timers } = await this.site.host.probe();
    if (descriptors > fresh.descriptors + SPARE_DESCRIPTORS)
      return `${descriptors} descriptors, where it began with ${fresh.descriptors}`;
    return timers.length > fresh.timers.length + SPARE_TIMERS
      ? `timers of ${timers.join(', ')} ms, where it began with ${fresh.timers.length} timers`
      : undefined;
  }
}
