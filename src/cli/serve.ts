import { isatty } from 'node:tty';
import { setFlagsFromString } from 'node:v8';
import { existingOwnConfig } from '../config/home.js';
import { loadConfig, type ResolvedConfig, resolveConfig } from '../config/index.js';
import { positiveDuration } from '../config/quantities.js';
import { MoorageError, messageOf } from '../errors.js';
import { startGateway } from '../gateway/index.js';
import { whyNotRunnable } from '../upstream/process/runnable.js';
import { banner } from './banner.js';
import { createLogger, logEvents, stderrSink } from './log.js';
import { type ConfigOptions, configToServe, withOptions } from './serve-config.js';

export interface ServeOptions extends ConfigOptions {
  readonly host?: string;
  readonly port?: number;
  readonly auth: boolean;
  readonly catalog: boolean;
  readonly logLevel: string;
  readonly exitWhenIdle?: string;
  /** Started by `moorage connect`, whose processes bring their own servers. */
  readonly onDemand?: boolean;
}

/** The servers that are sure to fail, so that the user hears of them before a client does. */
function problemsOf({ servers, unavailable }: ResolvedConfig): Map<string, string> {
  const problems = new Map(unavailable.map(({ name, reason }) => [name, reason]));
  for (const { name, target } of servers) {
    const problem = target.type === 'stdio' && whyNotRunnable(target);
    if (problem) problems.set(name, problem);
  }
  return problems;
}

/** The usual slips behind a lone word that cannot be run. */
function slipIn([word, ...args]: readonly string[]): string | undefined {
  if (word === undefined || args.length > 0) return undefined;
  if (/\.(jsonc?|toml)$/.test(word)) return `To serve a config file, write --config ${word}`;
  return /\s/.test(word)
    ? 'Write the command and its arguments after --, without quotes around them'
    : undefined;
}

function idleLimit(text: string | undefined): number | undefined {
  const { data, error } = positiveDuration.optional().safeParse(text);
  if (error) throw new MoorageError('INVALID_ARGUMENT', `--exit-when-idle ${error.issues[0]?.message}`);
  return data;
}

export async function serve(command: readonly string[], given: ServeOptions): Promise<void> {
  const { onDemand } = given;
  const file = given.config ?? (onDemand || command.length > 0 ? undefined : existingOwnConfig());
  const options = { ...given, config: file };
  const config = withOptions(onDemand ? { mcpServers: {} } : configToServe(command, options), options);
  const resolved = resolveConfig(config);
  const names = resolved.servers.map(({ name }) => name);
  const problems = problemsOf(resolved);
  if (!onDemand && names.every((name) => problems.has(name))) {
    const slip = slipIn(command);
    if (slip) throw new MoorageError('INVALID_ARGUMENT', `There is no such command. ${slip}`);
    const reasons = [...problems].map(([name, reason]) =>
      options.config ? `\n  ${name}: ${reason}` : ` ${reason}`,
    );
    throw new MoorageError('CONFIG_INVALID', `No server can run.${reasons.join('') || ' All are disabled.'}`);
  }

  // By default V8 lets garbage grow to three times the live heap, which a full backlog would turn into 200 MiB.
  setFlagsFromString('--heap-growing-percent=50');
  const sink = stderrSink();
  const logger = createLogger(options.logLevel, sink);
  const { host, port, auth } = options;
  const defaultServer = options.config === undefined ? names[0] : undefined;
  const gateway = await startGateway({
    ...config,
    host,
    port,
    auth,
    defaultServer,
    catalogFolder: options.catalog ? undefined : false,
    daemon: true,
    exitWhenIdle: idleLimit(options.exitWhenIdle),
    source:
      file === undefined ? undefined : (watch) => withOptions(loadConfig(file, { onFile: watch }), options),
    onEvent: logEvents(logger),
    droppedLogLines: () => sink.dropped,
  });

  if (onDemand && gateway.whyNotDaemon) {
    await gateway.close();
    throw new MoorageError('LISTEN_FAILED', gateway.whyNotDaemon);
  }

  let signals = 0;
  const stop = (signal: string): void => {
    const patient = signals++ === 0;
    logger.info({ signal }, patient ? 'draining; signal again to stop at once' : 'stopping');
    void gateway.close(patient ? {} : { drainTimeout: 0 });
  };
  process.on('SIGTERM', stop).on('SIGINT', stop);
  process.on('SIGHUP', () => {
    // The same signal comes when the terminal closes.
    if (process.stdout.isTTY && !isatty(1)) return stop('SIGHUP');
    try {
      // Without a file there is nothing to read, but the audit log may have been rotated.
      if (file === undefined) gateway.reload(config);
    } catch (error) {
      logger.warn({ error: messageOf(error) }, 'config.rejected');
    }
    try {
      gateway.reload();
    } catch {
      // The reason has been logged as an event.
    }
  });
  process.stdout.write(
    banner(gateway, Object.keys(gateway.stats().servers), problems, defaultServer === undefined),
  );
}
