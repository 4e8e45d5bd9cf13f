import type { ServerDefinition, Settings } from '../config/types.js';
import { MoorageError } from '../errors.js';
import type { Events } from '../events.js';
import { List } from '../list.js';
import type { Message } from '../message/message.js';
import { Pool } from '../pool/pool.js';
import type { Link, LinkListener } from '../upstream/link.js';
import type { LoginContext } from '../upstream/oauth/authorizer.js';
import type { LinkOpener } from '../upstream/open-link.js';
import { ParkedCalls } from './bridge/parked-calls.js';
import { Catalog } from './catalog/catalog.js';
import type { CatalogStore } from './catalog/store.js';
import type { Channel } from './channel.js';
import { Deadlines } from './deadlines.js';
import type { Client, Endpoint } from './endpoint.js';
import { type ToolTest, toolTestOf } from './filter.js';
import { Habits } from './habits.js';
import { type Owner, scopeOwner } from './key.js';
import { LostState } from './lost-state.js';
import { Listens } from './modern/listens.js';
import { ModernRoutes } from './modern/routes.js';
import type { PermittedCall } from './permitted-call.js';
import type { Prestart } from './prestart.js';
import { ServerChannel } from './server-channel.js';
import { Switchboard } from './switchboard.js';

/** One named server: its current definition, its pool, and what has been learned of its habits. */
export class Server implements Endpoint {
  readonly name: string;
  readonly pool: Pool<Switchboard>;
  readonly deadlines: Deadlines;
  readonly lostState: LostState;
  /** The routes of requests that have no session. */
  readonly sessionless = new ModernRoutes(this);
  readonly parked = new ParkedCalls();
  /** The running requests of principals whose rights may change. */
  readonly permitted = new List<PermittedCall>();
  readonly listens = new Listens();
  /** Of the sessions that watch their own connections. */
  readonly prestarts = new Map<Owner, Prestart>();
  /** Undefined where there is no folder to keep one in. */
  readonly catalog: Catalog | undefined;
  habits: Habits;
  /** Undefined if every tool is offered. */
  allowsTool: ToolTest | undefined;

  constructor(
    public definition: ServerDefinition,
    readonly events: Events,
    private readonly opener: LinkOpener,
    nextConnectionId: () => number,
    store?: CatalogStore,
  ) {
    this.name = definition.name;
    this.pool = new Pool(this.name, definition.settings, nextConnectionId);
    this.pool.onWaited = (duration) => events.emitWait(this.name, duration);
    this.deadlines = new Deadlines(() => this.pool.leases());
    this.catalog = store && new Catalog(this, store);
    this.lostState = new LostState(this.name);
    this.habits = new Habits(this);
    this.allowsTool = toolTestOf(definition.settings);
    this.keepSpares();
  }

  get settings(): Settings {
    return this.definition.settings;
  }

  open(client: Client, isMember = false): Channel {
    return new ServerChannel(this, client, isMember);
  }

  openLink(listener: LinkListener, login: LoginContext): Link {
    return this.opener(this.definition, listener, login);
  }

  /** Why this request cannot be sent at all, if so. */
  refusal(message: Message): MoorageError | undefined {
    const { maxMessageBytes } = this.settings;
    if (message.wire.length <= maxMessageBytes) return undefined;
    return new MoorageError(
      'MESSAGE_TOO_LARGE',
      `The request is larger than maxMessageBytes (${maxMessageBytes})`,
    );
  }

  /** Running calls finish on their connections; new ones get the new definition. */
  redefine(definition: ServerDefinition): void {
    this.definition = definition;
    this.pool.limits = definition.settings;
    this.habits = new Habits(this);
    this.allowsTool = toolTestOf(definition.settings);
    this.catalog?.redefined();
    this.pool.retireAll('reload');
    this.keepSpares();
    this.listens.listsChanged();
  }

  /** Running calls finish on their connections; new ones get a fresh one. */
  restart(): void {
    this.habits = new Habits(this);
    this.pool.retireAll('restart');
    this.catalog?.restarted();
  }

  /** Ends a named scope: its connections close after their running calls, and it starts afresh unwarned. */
  releaseScope(scope: string): void {
    const owner = scopeOwner(scope);
    for (const connection of [...this.pool.connections]) {
      if (connection.resource.owner === owner) connection.retire('released');
    }
    this.lostState.forget(owner);
  }

  /** The owner had private state at a Moorage process that is gone. */
  inheritLoss(owner: Owner): void {
    if (this.settings.onStateLoss === 'error')
      this.lostState.record(owner, 'the Moorage process that ran it has stopped.');
  }

  async drain(timeout: number = this.settings.drainTimeout): Promise<void> {
    const drained = this.pool.drain(timeout);
    this.listens.endAll();
    await drained;
    this.parked.clear();
    this.deadlines.stop();
  }

  private keepSpares(): void {
    const count = this.definition.target.type === 'stdio' ? this.settings.warm : 0;
    this.pool.keepSpares(count, (connection) => new Switchboard(connection, this));
  }
}
