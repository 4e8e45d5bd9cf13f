import { availableParallelism } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { ALL_ROWS, DEFAULT_ROWS, type Row } from './rows.js';

export interface Options {
  readonly rows: readonly Row[];
  readonly scenario?: string;
  readonly jobs: number;
  readonly verbose: boolean;
}

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Expected a positive whole number.');
  return Number(text);
}

/** Reads the command line. Exits with a message if it is wrong. */
export function parseOptions(): Options {
  const { row: names, ...flags } = new Command('npm run conformance --')
    .description(
      'Runs the official MCP conformance suite against Moorage. Exits with 1 if a row falls short.',
    )
    .addOption(
      new Option('--row <names...>', 'rows to run; all but the direct ones unless given').choices(
        ALL_ROWS.map(({ name }) => name),
      ),
    )
    .option('--scenario <name>', 'one scenario, in each row that requires it')
    .option('--jobs <count>', 'runs of the suite at a time', count, availableParallelism())
    .option('--verbose', "show each failed check's details and the programs' output", false)
    .parse()
    .opts<Omit<Options, 'rows'> & { row?: string[] }>();
  return { ...flags, rows: names ? ALL_ROWS.filter(({ name }) => names.includes(name)) : DEFAULT_ROWS };
}
