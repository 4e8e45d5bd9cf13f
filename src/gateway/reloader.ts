import { type Config, resolveConfig } from '../config/index.js';
import { MoorageError, messageOf } from '../errors.js';
import type { Core } from '../session/core.js';
import { watchFiles } from './config-watch.js';

/** Where a gateway's config comes from. */
export interface ConfigSource {
  /** If it throws, the old config stays. */
  read(): Config;
  /** A change to one of these reloads. */
  readonly files?: readonly string[] | undefined;
}

/** Keeps the gateway's own config in step with its source. */
export class Reloader {
  /** Why the latest reading was turned down, if it was. */
  problem: string | undefined;
  stop = (): void => {};

  constructor(
    private readonly core: Core,
    private readonly source: ConfigSource | undefined,
  ) {}

  watch(): void {
    this.stop = watchFiles(this.source?.files ?? [], () => this.attempt());
  }

  /** Throws with the reasons of `others`, and its own. */
  reload(others: readonly string[] | undefined): void {
    if (!this.source && !others)
      throw new MoorageError('CONFIG_INVALID', 'This gateway has no config file to reload');
    this.attempt();
    const problems = [...new Set([this.problem ?? [], others ?? []].flat())];
    if (problems.length > 0)
      throw new MoorageError('CONFIG_INVALID', `The old config stays in use. ${problems.join('\n')}`);
  }

  private attempt(): void {
    if (!this.source) return;
    try {
      this.core.reload(resolveConfig(this.source.read()));
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
      this.core.servers.events.emit({ type: 'config.rejected', server: '*', error: this.problem });
    }
  }
}
