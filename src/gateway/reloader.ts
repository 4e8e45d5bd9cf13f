import { type Config, resolveConfig } from '../config/index.js';
import { withoutSelf } from '../config/self.js';
import { MoorageError, messageOf } from '../errors.js';
import type { Core } from '../session/core.js';
import { ConfigWatch } from './config-watch.js';

/** Reads a gateway's config afresh. If it throws, the old one stays. A change to a file passed to `watch` reloads. */
export type ConfigSource = (watch: (file: string) => void) => Config;

/** Keeps the gateway's own config in step with its source. */
export class Reloader {
  /** Why the latest reading was turned down, if it was. */
  problem: string | undefined;
  private ownOrigin: string | undefined;
  private readonly files = new ConfigWatch(() => this.attempt());

  constructor(
    private readonly core: Core,
    private readonly source: ConfigSource | undefined,
  ) {}

  /** The first reading shows which files to watch. */
  watch(ownOrigin: string): void {
    this.ownOrigin = ownOrigin;
    this.attempt();
  }

  stop(): void {
    this.files.stop();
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
      this.core.reload(resolveConfig(withoutSelf(this.source(this.files.add), this.ownOrigin)));
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
      this.core.servers.events.emit({ type: 'config.rejected', server: '*', error: this.problem });
    }
  }
}
