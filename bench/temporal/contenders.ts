import type { Contender } from '../contender.js';
import { benchFile } from '../system/paths.js';
import { Program } from '../system/program.js';

/** Runs a worker, and the loop that starts its workflows, in a process of its own. */
function worker(name: string, role: Contender['role']): Contender {
  return {
    name,
    role,
    async start({ sessions }, { moorageFlags }) {
      const flags = role === 'moorage' ? moorageFlags : [];
      const program = new Program(name, [...flags, benchFile('temporal/worker.js'), role, String(sessions)]);
      await program.watch(program.read(/^ready$/));
      return {
        program,
        async round(seconds) {
          program.send(String(seconds));
          return JSON.parse(await program.read(/^\{"calls".*/));
        },
      };
    },
  };
}

export const temporalContenders: readonly Contender[] = [
  worker('strands-plugin', 'peer'),
  worker('moorage', 'moorage'),
];
