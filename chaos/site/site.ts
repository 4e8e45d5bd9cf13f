import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commandLine } from '../../bench/system/procfs.js';
import { PRINCIPALS } from '../client/identity.js';
import type { Ear, Wire } from '../client/wire.js';
import type { Front, Identity, SiteFault } from '../oracle/facts.js';
import { type Addresses, entryOf, SERVERS, SETTINGS } from '../servers.js';
import type { Host } from './host.js';

export interface Grounds extends Addresses {
  /** The built Moorage under test. */
  readonly dist: string;
  readonly scratch: string;
}

function environmentOf(pid: number): string[] {
  try {
    return readFileSync(`/proc/${pid}/environ`, 'latin1').split('\0');
  } catch {
    // It has ended, or is another user's.
    return [];
  }
}

/** One Moorage with its own config, state folder and servers. */
export abstract class Site {
  abstract readonly fronts: readonly Front[];
  /** The faults that it can be given, besides signals. */
  abstract readonly faults: readonly SiteFault[];
  /** Absent where Moorage starts its own process. */
  host: Host | undefined;
  protected readonly folder: string;
  protected readonly configFile: string;
  protected readonly env: NodeJS.ProcessEnv;
  protected readonly tokens = new Map(['operator', ...PRINCIPALS].map((name) => [name, randomUUID()]));
  readonly #revisions = new Map<string, number>();

  constructor(
    readonly name: string,
    protected readonly grounds: Grounds,
  ) {
    this.folder = join(grounds.scratch, name);
    this.configFile = join(this.folder, 'servers.json');
    const { folder } = this;
    this.env = {
      PATH: process.env.PATH,
      HOME: folder,
      MOORAGE_HOME: folder,
      MOORAGE_TOKEN: this.tokens.get('operator'),
    };
    mkdirSync(folder, { mode: 0o700 });
    this.writeConfig();
  }

  abstract start(): Promise<void>;
  abstract wireFor(who: Identity, ear: Ear): Wire;
  /** Resolves once Moorage has read its config file again. */
  abstract reload(): Promise<unknown>;
  operate?(method: string, path: string): Promise<string>;

  /** The process that holds the pool. */
  get pid(): number | undefined {
    return this.host?.pid;
  }

  /** Everything that this site has started, orphans included: `HOME` is passed down to all of them. */
  processes(): number[] {
    const pids = readdirSync('/proc').map(Number).filter(Number.isInteger);
    return pids.filter((pid) => environmentOf(pid).includes(`HOME=${this.folder}`));
  }

  /** All but Moorage itself and its `connect` processes. */
  serverProcesses(): number[] {
    return this.processes().filter(
      (pid) => !commandLine(pid).some((arg) => arg.startsWith(this.grounds.dist)),
    );
  }

  change(server: string): void {
    this.#revisions.set(server, (this.#revisions.get(server) ?? 0) + 1);
    this.writeConfig();
  }

  writeConfig(text = JSON.stringify(this.#config())): void {
    writeFileSync(`${this.configFile}.new`, text);
    renameSync(`${this.configFile}.new`, this.configFile);
  }

  protected get main(): string {
    return join(this.grounds.dist, 'cli/main.js');
  }

  #config(): object {
    const addresses = { journal: this.grounds.journal, remote: `${this.grounds.remote}/${this.name}` };
    const entries = SERVERS.map((each) => [
      each.name,
      entryOf(each, addresses, this.#revisions.get(each.name) ?? 0),
    ]);
    const tokens = PRINCIPALS.map((name) => {
      const sha256 = createHash('sha256')
        .update(`${this.tokens.get(name)}`)
        .digest('hex');
      return [name, { sha256, servers: '*' }];
    });
    const moorage = { defaults: SETTINGS, maxDormantSessions: 50, tokens: Object.fromEntries(tokens) };
    return { mcpServers: Object.fromEntries(entries), moorage };
  }
}
