import type { Contender } from '../contender.js';
import { benchFile } from '../system/paths.js';
import { Program } from '../system/program.js';
import type { ClientLibrary } from './clients.js';

/** Runs a client library, and the loop that calls it, in a process of its own. */
export function libraryContender(transport: 'stdio' | 'http'): (library: ClientLibrary) => Contender {
  return ({ name, role }) => ({
    name,
    role,
    async start(workload, { moorageFlags }) {
      const flags = role === 'moorage' ? moorageFlags : [];
      const job = JSON.stringify({ name, transport, workload });
      const program = new Program(name, [...flags, benchFile('library/worker.js'), job]);
      await program.watch(program.read(/^ready$/));
      return {
        program,
        async round(seconds) {
          program.send(String(seconds));
          return JSON.parse(await program.read(/^\{"calls".*/));
        },
      };
    },
  });
}
