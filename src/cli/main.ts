#!/usr/bin/env node
import { type ErrorCode, MoorageError } from '../errors.js';

const EXIT_CODES: Partial<Record<ErrorCode, number>> = {
  CONFIG_INVALID: 2,
  INVALID_ARGUMENT: 2,
  UNKNOWN_SERVER: 2,
  UNREACHABLE: 3,
};

/** An editor waits for `connect`, and keeps it running, so it skips the parser that the other commands need. */
async function run([command, ...args]: string[]): Promise<void> {
  if (command === 'connect') {
    const { connect, plainConnectArguments } = await import('./connect/index.js');
    const plain = plainConnectArguments(args);
    if (plain) return connect(...plain);
  }
  await (await import('./program.js')).program.parseAsync();
}

// A reader such as `head` may leave early.
process.stdout.on('error', () => {});

try {
  await run(process.argv.slice(2));
} catch (error) {
  if (!(error instanceof MoorageError)) throw error;
  process.stderr.write(`moorage: ${error.message.replace(/[^\P{Cc}\n]/gu, ' ')}\n`);
  process.exitCode = EXIT_CODES[error.code] ?? 1;
}
