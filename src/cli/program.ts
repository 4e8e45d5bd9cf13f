import { Command, InvalidArgumentError, Option } from 'commander';
import { VERSION } from '../version.js';
import type { CallOptions } from './call.js';
import type { DaemonOptions } from './daemon-api.js';
import type { InitOptions } from './init/index.js';
import type { LoginOptions } from './login.js';
import type { LogsOptions } from './logs.js';
import type { NewTokenOptions } from './new-token.js';
import type { KillOptions } from './operate.js';
import type { ServeOptions } from './serve.js';

const EXIT_CODES = `
Exit codes:
  0  done
  1  it failed, or the tool reported an error
  2  a mistake in the command line or the config
  3  no daemon is running, or the gateway cannot be reached`;

const CONFIG_HELP = 'a config file; repeatable (default: that of "moorage init", else the daemon\'s own)';

function collect(entry: string, earlier: string[] = []): string[] {
  return [...earlier, entry];
}

function lineCount(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 1000) return Number(text);
  throw new InvalidArgumentError('Give a number from 1 to 1000.');
}

function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('A port is a number from 0 to 65535.');
}

export const program = new Command('moorage')
  .description('A connection pool and gateway for MCP servers')
  .version(VERSION)
  .addHelpText('after', EXIT_CODES)
  .showHelpAfterError('Run it with --help for the options.')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2));

// Each command loads its own code, so that a light one does not pay for a heavy one.
program
  .command('serve')
  .description('serve MCP servers over Streamable HTTP')
  .usage('[options] [-- COMMAND [ARG...]]')
  .showHelpAfterError(
    'Run it with --help for the options. To pass options to a server, put -- before its command.',
  )
  .argument('[command...]', 'one stdio server to serve, in place of a config')
  .option('-c, --config <file>', 'a config file with "mcpServers" (default: that of "moorage init")')
  .option('--host <host>', 'the address to listen on (default: 127.0.0.1)')
  .option('-p, --port <port>', 'the port to listen on; 0 picks a free one (default: 7327)', port)
  .option('--no-auth', 'ask for no token (on loopback only)')
  .addOption(
    new Option('--mode <mode>', 'with COMMAND: who shares a process').choices(['isolated', 'shared']),
  )
  .option('-e, --env <name[=value]>', 'with COMMAND: a variable to pass on or set; repeatable', collect)
  .option('--inherit-env', 'with COMMAND: pass on the whole environment')
  .option('--no-catalog', 'start a server at each handshake, not at the first call')
  .option('--metrics', 'serve Prometheus metrics at /metrics')
  .option('--traces', 'make a span of each call, with the OpenTelemetry SDK that --import loaded')
  .option('--audit-log <file>', 'write one line for each call to a file, or to "stdout"')
  .option('--exit-when-idle <duration>', 'stop after this long without a session, such as 30m')
  .addOption(new Option('--on-demand').hideHelp().implies({ exitWhenIdle: '30m' }))
  .addOption(
    new Option('--log-level <level>', 'the least severe lines to log')
      .choices(['debug', 'info', 'warn', 'error', 'silent'])
      .default('info'),
  )
  .action(async (command: string[], options: ServeOptions) =>
    (await import('./serve.js')).serve(command, options),
  );

program
  .command('connect')
  .description("be a stdio MCP server for a client, backed by this user's daemon")
  .argument('[server]', 'one server, with its names unchanged (default: all, with names as SERVER__name)')
  .option('-c, --config <file>', CONFIG_HELP, collect)
  .action(async (server: string | undefined, { config = [] }: { config?: string[] }) =>
    (await import('./connect/index.js')).connect(server, config),
  );

/** A command that talks to a running gateway. */
function operation(name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .option('--url <url>', "a gateway other than this user's daemon; its token comes from MOORAGE_TOKEN");
}

operation('status', 'show the servers, their connections, who holds them, and their memory')
  .option('--json', 'print it all as JSON')
  .action(async (options: DaemonOptions) => (await import('./status.js')).status(options));

operation('logs', "print the servers' latest stderr, starts and exits")
  .argument('[server]', 'only this server')
  .option('-f, --follow', 'keep printing new lines')
  .option('-n, --lines <count>', 'how many earlier lines to print', lineCount, 100)
  .action(async (server: string | undefined, options: LogsOptions) =>
    (await import('./logs.js')).logs(server, options),
  );

operation('call', 'call a tool, showing its progress; without TOOL, list the tools')
  .argument('<server>')
  .argument('[tool]')
  .argument('[arguments]', 'a JSON object, or - to read it from stdin')
  .addOption(new Option('-c, --config <file>', CONFIG_HELP).argParser(collect).conflicts('url'))
  .option('--json', 'print the whole result as JSON')
  .action(async (server: string, tool: string | undefined, json: string | undefined, options: CallOptions) =>
    (await import('./call.js')).call(server, tool, json, options),
  );

operation('reload', 'read the config files again; changed servers get fresh connections').action(
  async (options: DaemonOptions) => (await import('./operate.js')).reload(options),
);

for (const [verb, description] of [
  ['restart', "replace a server's connections, letting running calls finish"],
  ['pause', "hold a server's new calls back, for up to acquireTimeout"],
  ['resume', 'let a paused server take calls again'],
] as const) {
  operation(verb, description)
    .argument('<server>')
    .action(async (server: string, options: DaemonOptions) =>
      (await import('./operate.js')).actOnServer(verb, server, options),
    );
}

operation('kill', "stop a server's connections now, failing their running calls")
  .argument('[server]')
  .option('--connection <id>', 'only this connection, from "moorage status"')
  .option('--session <label>', 'end this session instead')
  .action(async (server: string | undefined, options: KillOptions) =>
    (await import('./operate.js')).kill(server, options),
  );

operation('stop', 'let running calls finish, then stop the daemon and its servers')
  .option('--now', 'do not wait for running calls')
  .action(async (options: DaemonOptions) => (await import('./operate.js')).stop(options));

program
  .command('init')
  .description('move the servers of your editors and agents to Moorage, after showing what would change')
  .argument(
    '[clients...]',
    'claude-desktop, claude-code, vscode, cursor, windsurf, gemini, codex or zed (default: all)',
  )
  .option('-y, --yes', 'do not ask')
  .option('-n, --dry-run', 'only show what would change')
  .option('--keep-names', "give each server an entry of its own, so that no tool's name changes")
  .option('--project', "also change the current folder's project files")
  .addOption(new Option('--undo', 'give the clients their servers back').conflicts(['keepNames', 'project']))
  .action(async (clients: string[], options: InitOptions) =>
    (await import('./init/index.js')).init(clients, options),
  );

program
  .command('login')
  .description('log in to a remote server with OAuth')
  .argument('<server>', 'a name in the config, or a URL')
  .option('-c, --config <file>', 'a config file with "mcpServers" (default: that of "moorage init")')
  .option('--scope <scopes>', 'more scopes to ask for, with spaces between them')
  .option('--principal <name>', "whose login it is (default: the operator's own)")
  .option('--no-browser', 'only print the address of the login page')
  .option('--logout', 'forget the login instead')
  .action(async (server: string, options: LoginOptions) =>
    (await import('./login.js')).login(server, options),
  );

program
  .command('token')
  .description("print the operator's token")
  .action(async () => (await import('./token.js')).printToken())
  .command('new')
  .description('make a named token, and print the lines that add it to a config')
  .argument('<name>', 'whose token it is')
  .option('-s, --server <name>', 'a server that it may use; repeatable', collect)
  .addOption(new Option('--all-servers', 'it may use every server').conflicts('server'))
  .option('--operator', 'it may use the operator API, the console and /metrics')
  .option('--metrics', 'it may read /metrics')
  .option('--expires <date>', 'the day from which it is refused, as YYYY-MM-DD')
  .option('--json', 'print the token and the config as JSON')
  .action(async (name: string, options: NewTokenOptions) =>
    (await import('./new-token.js')).printNewToken(name, options),
  );
