import type { Contender } from '../contender.js';
import { benchFile } from '../system/paths.js';
import { startWorker } from '../worker-runner.js';

/** Runs a worker, and the loop that starts its workflows, in a process of its own. */
function worker(name: string, role: Contender['role']): Contender {
  return {
    name,
    role,
    async start({ sessions }, { moorageFlags }) {
      const flags = role === 'moorage' ? moorageFlags : [];
      return startWorker(name, [...flags, benchFile('temporal/worker.js'), role, String(sessions)]);
    },
  };
}

export const temporalContenders: readonly Contender[] = [
  worker('strands-plugin', 'peer'),
  worker('moorage', 'moorage'),
];
