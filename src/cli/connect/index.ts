import { parseArgs } from 'node:util';
import { Relay } from './relay.js';

/** How long a client that has closed stdin gets to read what is left. */
const LAST_READ_MS = 1000;

/** The arguments, unless they are wrong or ask for help, which is for the full command line to answer. */
export function plainConnectArguments(args: string[]): [string | undefined, string[]] | undefined {
  try {
    const options = { config: { type: 'string', short: 'c', multiple: true } } as const;
    const { positionals, values } = parseArgs({ args, options, allowPositionals: true });
    return positionals.length > 1 ? undefined : [positionals[0], values.config ?? []];
  } catch {
    return undefined;
  }
}

export function connect(server: string | undefined, configs: readonly string[]): Promise<void> {
  process.stdin.once('end', () => setTimeout(() => process.exit(), LAST_READ_MS).unref());
  return new Relay(server, configs, process.stdin, process.stdout).start();
}
