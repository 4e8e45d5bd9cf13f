import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises';
import type { CommandTarget } from '../../config/types.js';
import type { Exit } from '../../errors.js';
import type { Rope } from '../../message/rope.js';
import { hostAnchor } from '../../time.js';
import { Secrets } from '../secrets.js';
import { childEnvironment } from './environment.js';
import { type Launched, launch } from './launch.js';
import { type OutputSource, ServerLog } from './server-log.js';
import { explainSpawnFailure } from './spawn-failure.js';

export interface ProcessListener {
  stdout(chunk: Buffer): void;
  /** One line of stderr or of stdout noise: decoded, length-capped, secrets masked. */
  log(line: string, source: OutputSource): void;
  /**
   * The server can no longer answer, and its last output has been delivered. Called once, never
   * synchronously, and not after `stop()`. `failure` says why it could not be spawned at all.
   * `exit` has neither code nor signal if the server broke a pipe and stayed alive.
   */
  ended(exit: Exit, failure?: string): void;
}

/** How long an ending server gets to exit and close its pipes, which a descendant may be holding. */
const LAST_OUTPUT_WAIT = 500;

const ignore = (): void => {};

/** One server's process tree: its pipes, its log and its end. */
export class ServerProcess {
  readonly pid: number | undefined;
  readonly #listener: ProcessListener;
  readonly secrets: Secrets;
  readonly #log: ServerLog;
  readonly #launched: Launched | undefined;
  readonly #child: ChildProcess | undefined;
  /** The only handle that keeps the host alive. The child's own would not outlast its exit. */
  readonly #anchor = hostAnchor();
  /** Settles when the child has exited and its pipes have closed. */
  #closed: Promise<unknown> = Promise.resolve();
  #state: 'running' | 'ending' | 'ended' = 'running';
  #stopRequested = false;
  #cleanedUp: Promise<void> | undefined;

  /** Never throws: a failure to spawn goes to `listener.ended`. */
  constructor(target: CommandTarget, options: { inheritEnv: boolean }, listener: ProcessListener) {
    const env = childEnvironment(target.env, options.inheritEnv, target.hostEnv);
    const secrets = new Secrets(env, target.args);
    this.secrets = secrets;
    const failed = (error: unknown): void => void this.#end(secrets.mask(explainSpawnFailure(error, target)));
    this.#listener = listener;
    this.#log = new ServerLog(secrets, (line, source) => listener.log(line, source));
    try {
      this.#launched = launch(target, env);
    } catch (error) {
      failed(error);
      return;
    }
    const { child } = this.#launched;
    child.on('error', failed);
    this.pid = child.pid;
    if (child.pid === undefined) return;
    this.#child = child;
    this.#attach(child);
  }

  /** `bytes` holds one character per byte. What a server can no longer read is discarded. */
  write(bytes: Rope | string): void {
    const stdin = this.#child?.stdin;
    if (!stdin?.writable) return;
    if (typeof bytes === 'string') stdin.write(bytes, 'latin1');
    else bytes.writeTo(stdin);
  }

  get unwrittenBytes(): number {
    return this.#child?.stdin?.writableLength ?? 0;
  }

  /** Logs a line of stdout that was not a message. */
  noise(line: string): void {
    this.#log.addNoise(line);
  }

  /** Stops reading stdout until `resume()`, or until the server ends or is stopped. */
  pause(): void {
    if (this.#state === 'running' && !this.#stopRequested) this.#child?.stdout?.pause();
  }

  resume(): void {
    this.#child?.stdout?.resume();
  }

  /** Starts on. `stop()` holds the host until it is done, whatever is asked here. */
  keepHostAlive(on: boolean): void {
    if (on || this.#stopRequested) this.#anchor.ref();
    else this.#anchor.unref();
  }

  /** Stops the whole tree, within five seconds. Never rejects; every caller awaits the same stop. */
  stop(): Promise<void> {
    this.#stopRequested = true;
    this.keepHostAlive(true);
    this.resume();
    return this.#cleanUp();
  }

  #attach(child: ChildProcess): void {
    const [stdin, stdout, stderr] = child.stdio as unknown as [Socket, Socket, Socket];
    const end = (): void => void this.#end();
    this.#closed = new Promise((resolve) => child.once('close', resolve));
    child.on('exit', end).unref();
    stdin.on('error', end).unref();
    stdout.on('error', ignore).on('close', end).unref();
    stdout.on('data', (chunk: Buffer) => {
      if (this.#state !== 'ended') this.#listener.stdout(chunk);
    });
    stderr.on('error', ignore).unref();
    stderr.on('data', (chunk: Buffer) => this.#log.addStderr(chunk)).on('end', () => this.#log.endStderr());
  }

  async #end(failure?: string): Promise<void> {
    if (this.#state !== 'running') return;
    this.#state = 'ending';
    this.resume();
    await Promise.race([this.#closed, delay(LAST_OUTPUT_WAIT, undefined, { ref: false })]);
    // After a stall, timers fire before the pipes are read.
    await nextTurn();
    if (this.#stopRequested) return;
    this.#state = 'ended';
    const exit: Exit = {
      exitCode: this.#child?.exitCode ?? null,
      signal: this.#child?.signalCode ?? null,
      stderr: this.#log.stderrEnd,
    };
    // Not left to a later stop(): by then the group's id could belong to someone else.
    void this.#cleanUp();
    this.#listener.ended(exit, failure);
  }

  #cleanUp(): Promise<void> {
    this.#cleanedUp ??= (async () => {
      await this.#launched?.stop();
      await nextTurn();
      for (const pipe of this.#child?.stdio ?? []) pipe?.destroy();
      clearInterval(this.#anchor);
      this.#log.endStderr();
    })();
    return this.#cleanedUp;
  }
}
