#!/usr/bin/env node
import { Command, InvalidArgumentError, Option } from 'commander';
import { MoorageError } from '../errors.js';
import { VERSION } from '../version.js';
import type { LoginOptions } from './login.js';
import type { ServeOptions } from './serve.js';

function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('A port is a number from 0 to 65535.');
}

const program = new Command('moorage')
  .description('A connection pool and gateway for MCP servers')
  .version(VERSION)
  .showHelpAfterError('Run it with --help for the options.')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2));

// Each command loads its own code, so that a light one does not pay for a heavy one.
program
  .command('serve')
  .description('serve MCP servers over Streamable HTTP')
  .usage('[options] [-- COMMAND [ARG...]]')
  .argument('[command...]', 'one stdio server to serve, in place of a config')
  .option('-c, --config <file>', 'a config file with "mcpServers"')
  .option('--host <host>', 'the address to listen on (default: 127.0.0.1)')
  .option('-p, --port <port>', 'the port to listen on; 0 picks a free one (default: 7327)', port)
  .option('--no-auth', 'ask for no token (on loopback only)')
  .addOption(
    new Option('--mode <mode>', 'with COMMAND: who shares a process').choices(['isolated', 'shared']),
  )
  .option(
    '-e, --env <name[=value]>',
    'with COMMAND: a variable to pass on or set; repeatable',
    (entry: string, earlier: string[] = []) => [...earlier, entry],
  )
  .option('--inherit-env', 'with COMMAND: pass on the whole environment')
  .option('--no-catalog', 'start a server at each handshake, not at the first call')
  .addOption(
    new Option('--log-level <level>', 'the least severe lines to log')
      .choices(['debug', 'info', 'warn', 'error', 'silent'])
      .default('info'),
  )
  .action(async (command: string[], options: ServeOptions) =>
    (await import('./serve.js')).serve(command, options),
  );

program
  .command('login')
  .description('log in to a remote server with OAuth')
  .argument('<server>', 'a name in the config, or a URL')
  .option('-c, --config <file>', 'a config file with "mcpServers"')
  .option('--scope <scopes>', 'more scopes to ask for, with spaces between them')
  .option('--principal <name>', "whose login it is (default: the operator's own)")
  .option('--no-browser', 'only print the address of the login page')
  .option('--logout', 'forget the login instead')
  .action(async (server: string, options: LoginOptions) =>
    (await import('./login.js')).login(server, options),
  );

program
  .command('token')
  .description('print the token that clients must send')
  .action(async () => (await import('./token.js')).printToken());

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof MoorageError)) throw error;
  process.stderr.write(`moorage: ${error.message}\n`);
  process.exitCode = error.code === 'CONFIG_INVALID' || error.code === 'INVALID_ARGUMENT' ? 2 : 1;
}
