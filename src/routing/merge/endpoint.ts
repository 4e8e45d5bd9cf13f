import { DEFAULT_SETTINGS } from '../../config/settings.js';
import type { Events } from '../../events.js';
import { oldestIn } from '../../oldest.js';
import type { Channel } from '../channel.js';
import type { Client, DeliverySettings, Endpoint } from '../endpoint.js';
import { Listens } from '../modern/listens.js';
import { identityOf } from '../modern/routes.js';
import type { Server } from '../server.js';
import { Directory } from './directory.js';
import { Merge } from './merge.js';
import { prefixOf } from './names.js';

/** Directories kept for clients without a session. One that was dropped is filled again from the lists. */
const MAX_DIRECTORIES = 100;

/** Every server of a config behind one endpoint, with names as `SERVER__name`. */
export class MergedEndpoint implements Endpoint {
  readonly name = '*';
  readonly listens = new Listens();
  /** By prefix, in the order of the config. */
  servers: ReadonlyMap<string, Server> = new Map();
  settings: DeliverySettings = DEFAULT_SETTINGS;
  /** How long a slow member is waited for. */
  patience = 0;
  private readonly directories = new Map<string, Directory>();

  constructor(readonly events: Events) {}

  /** A session here gets the most generous limits of any member. */
  setMembers(servers: readonly Server[], patience: number): void {
    const most = (key: keyof DeliverySettings): number =>
      servers.length > 0 ? Math.max(...servers.map(({ settings }) => settings[key])) : DEFAULT_SETTINGS[key];
    this.servers = new Map(servers.map((server) => [prefixOf(server.name), server]));
    this.patience = patience;
    this.settings = {
      detachGrace: most('detachGrace'),
      sessionTimeout: most('sessionTimeout'),
      maxQueuedEvents: most('maxQueuedEvents'),
      maxQueuedBytes: most('maxQueuedBytes'),
      maxMessageBytes: most('maxMessageBytes'),
    };
  }

  open(client: Client): Channel {
    return new Merge(this, client);
  }

  directoryFor(client: Client): Directory {
    if (!client.isSessionless) return new Directory();
    const key = identityOf(client);
    const directory = this.directories.get(key) ?? new Directory();
    this.directories.set(key, directory);
    if (this.directories.size > MAX_DIRECTORIES) this.directories.delete(oldestIn(this.directories));
    return directory;
  }
}
