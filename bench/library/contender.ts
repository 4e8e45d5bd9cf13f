import type { Contender } from '../contender.js';
import { benchFile } from '../system/paths.js';
import { startWorker } from '../worker-runner.js';
import type { ClientLibrary } from './clients.js';

/** Runs a client library, and the loop that calls it, in a process of its own. */
export function libraryContender(transport: 'stdio' | 'http'): (library: ClientLibrary) => Contender {
  return ({ name, role }) => ({
    name,
    role,
    async start(workload, { moorageFlags }) {
      const flags = role === 'moorage' ? moorageFlags : [];
      const job = JSON.stringify({ name, transport, workload });
      return startWorker(name, [...flags, benchFile('library/worker.js'), job]);
    },
  });
}
