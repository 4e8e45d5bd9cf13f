import { benchFile } from '../system/paths.js';
import { Program } from '../system/program.js';
import type { Entrant } from './entrant.js';
import { libraries } from './libraries.js';

/** Runs each library, and the loop that calls it, in a process of its own. */
export function libraryEntrants(kind: keyof typeof libraries): Entrant[] {
  return libraries[kind].map(({ name, role }) => ({
    name,
    role,
    async start({ moorageFlags }) {
      const flags = role === 'moorage' ? moorageFlags : [];
      const program = new Program(name, [...flags, benchFile('wide/worker.js'), kind, name]);
      const ask = (order: unknown, answer: RegExp): Promise<string> => {
        program.send(JSON.stringify(order));
        return program.read(answer);
      };
      await program.watch(program.read(/^ready$/));
      return {
        programs: [program],
        async prepare(cell) {
          await ask(cell, /^ready$/);
          return { round: async (seconds) => JSON.parse(await ask(seconds, /^\{"calls".*/)) };
        },
      };
    },
  }));
}
