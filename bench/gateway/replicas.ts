import { randomUUID } from 'node:crypto';
import type { Contender } from '../contender.js';
import { benchFile } from '../system/paths.js';
import { Program } from '../system/program.js';
import { round } from './contender.js';
import { type Gateway, moorageShared } from './gateways.js';
import { launch } from './launch.js';
import { openSession } from './session.js';

/** A store of its own, and a way to run `base` as a replica on it. */
export async function startCluster(base: Gateway): Promise<Gateway> {
  const store = new Program('valkey-server', [benchFile('gateway/store.js')]);
  const url = await store.watch(store.read(/redis:\S+/));
  const token = randomUUID();
  return {
    ...base,
    command(...args) {
      const { nodeArgs, env } = base.command(...args);
      return {
        nodeArgs,
        env: { ...env, MOORAGE_STORE_URL: url, MOORAGE_TOKEN: token },
        headers: { Authorization: `Bearer ${token}` },
      };
    },
  };
}

/** Sessions open at one replica. If `isForwarded`, every call goes to a second one, whose CPU time and memory are shown. */
export function replicaContender(name: string, isForwarded: boolean): Contender {
  return {
    name,
    role: 'moorage',
    async start(workload, options) {
      const replica = await startCluster({ ...moorageShared, name });
      const owner = await launch(replica, workload.era, options);
      const { program, endpoint } = isForwarded ? await launch(replica, workload.era, options) : owner;
      const opening = Array.from({ length: workload.sessions }, () => openSession(owner.endpoint));
      const opened = await owner.program.watch(Promise.all(opening));
      const sessions = opened.map(({ headers }) => ({ url: endpoint.url, headers }));
      return { program, round: (seconds) => round(sessions, 'echo', workload, seconds) };
    },
  };
}
