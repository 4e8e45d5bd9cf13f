import type { Runner } from './contender.js';
import { Program } from './system/program.js';

/** Starts a process that makes its own load: it says "ready", and answers each number of seconds with a round. */
export async function startWorker(name: string, args: string[]): Promise<Runner> {
  const program = new Program(name, args);
  await program.watch(program.read(/^ready$/));
  return {
    program,
    async round(seconds) {
      program.send(String(seconds));
      return JSON.parse(await program.read(/^\{"calls".*/));
    },
  };
}
