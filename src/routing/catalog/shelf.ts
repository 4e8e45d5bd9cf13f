import { type MoorageError, messageOf } from '../../errors.js';
import type { Message } from '../../message/message.js';
import { listChangeOf } from '../modern/listen-filter.js';
import type { Route } from '../route.js';
import type { Server } from '../server.js';
import { type Entry, saysTheSame } from './entry.js';
import { Fill } from './fill.js';
import type { Launch } from './identity.js';
import type { Lister } from './listers.js';
import type { CatalogStore } from './store.js';

/** For this long after a fresh process has confirmed an entry, a client's process that disagrees starts no other. */
const CONFIRMED_MS = 60_000;

/** The catalog, as its shelves see it. */
export interface ShelfOwner {
  readonly server: Server;
  readonly store: CatalogStore;
  readonly launch: Launch;
  isFresh(entry: Entry): boolean;
}

/**
 * The entry for one kind of client, and the clients that rely on it. Whenever a list in it changes or goes,
 * those who have no process are told: so each holds what the entry says, or knows that it should list again.
 */
export class Shelf {
  /** Kept when it goes stale, for its successor to be compared with. */
  entry: Entry | undefined;
  /** The one fill that every client waits for. Resolves with whether it left an entry. */
  filling: Promise<boolean> | undefined;
  readonly listers = new Set<Lister>();
  /** The methods that someone has had answered from here. */
  readonly served = new Set<string>();
  private lingering: Fill | undefined;
  private confirmedAt = -Infinity;

  constructor(
    private readonly owner: ShelfOwner,
    private readonly variant: string,
  ) {}

  /** The entry, from memory or from disk, unless it is stale. */
  fresh(): Entry | undefined {
    const { owner } = this;
    if (this.entry && owner.isFresh(this.entry)) return this.entry;
    const stored = owner.store.read(owner.launch.keyOf(this.variant));
    if (!stored || !owner.isFresh(stored)) return undefined;
    this.replace(stored);
    return stored;
  }

  /** `client` and `request` show the kind of client to fill it for. `edit` may leave answers out. */
  fill(client: Route, request: Message, edit?: (answers: Map<string, Message>) => void): Promise<boolean> {
    this.filling ??= this.read(new Fill(client, request), edit).finally(() => {
      this.filling = undefined;
    });
    return this.filling;
  }

  /**
   * A client's process disagrees with the entry, so a fresh one is asked. Where that disagrees with `witnessed`
   * too, which no call can have shaped, the answer depends on the client and is left to the server.
   */
  doubt(client: Route, request: Message, witnessed: ReadonlyMap<string, Message | undefined>): void {
    const { entry } = this;
    const { pool } = this.owner.server;
    if (!entry || this.filling) return;
    const edit = (answers: Map<string, Message>): void => {
      for (const [method, answer] of answers) {
        const isPersonal = witnessed.has(method) && !saysTheSame(method, answer, witnessed.get(method));
        if (isPersonal || !entry.answers.has(method)) answers.delete(method);
      }
    };
    if (performance.now() - this.confirmedAt < CONFIRMED_MS) {
      this.amend(edit);
      return;
    }
    this.expire();
    if (pool.connections.size >= pool.limits.maxConnections) return;
    const isUnchanged = (answers: Map<string, Message>): boolean =>
      [...entry.answers].every(([method, answer]) => saysTheSame(method, answer, answers.get(method)));
    this.fill(client, request, (answers) => {
      if (isUnchanged(answers)) this.confirmedAt = performance.now();
      edit(answers);
    }).catch(() => {});
  }

  /** Has everyone who relies on the entry list again. */
  withdraw(): void {
    if (this.entry) this.replace({ ...this.entry, answers: new Map() });
    this.expire();
  }

  /** The next client to ask gets a fresh entry. */
  private expire(): void {
    if (!this.entry) return;
    this.entry = { ...this.entry, filledAt: 0 };
    this.confirmedAt = -Infinity;
    this.release();
    this.onDisk((store, key) => store.remove(key));
  }

  /** The entry belongs to another definition. Its file stays, for whoever still has that. */
  clear(): void {
    this.entry = undefined;
    this.confirmedAt = -Infinity;
    this.release();
  }

  /** Ends the process of the last fill, if it is still there. */
  release(): void {
    this.lingering?.close();
    this.lingering = undefined;
  }

  private async read(fill: Fill, edit?: (answers: Map<string, Message>) => void): Promise<boolean> {
    const { launch, server } = this.owner;
    const base = { filledAt: Date.now(), stamp: launch.stamp() };
    const isCurrent = (): boolean => server.definition === launch.definition;
    this.release();
    const answers = await fill.run().catch((error: MoorageError) => {
      const { lacksModern, isInDoubt } = server.habits;
      fill.close();
      if (error.code === 'WRONG_ERA' && lacksModern && !isInDoubt && isCurrent())
        this.keep({ ...base, lacksModern, answers: new Map() });
      // A server that turns the catalog's handshake down may still take the client's.
      if (error.code !== 'SERVER_ERROR') throw error;
      return undefined;
    });
    if (!answers || !isCurrent()) {
      fill.close();
      return false;
    }
    edit?.(answers);
    this.keep({ ...base, lacksModern: false, answers });
    this.lingering = fill;
    fill.linger((method) => this.amend((kept) => kept.delete(method)));
    return true;
  }

  private amend(edit: (answers: Map<string, Message>) => void): void {
    const { entry } = this;
    if (!entry) return;
    const answers = new Map(entry.answers);
    edit(answers);
    if (answers.size < entry.answers.size) this.keep({ ...entry, answers });
  }

  private keep(entry: Entry): void {
    this.replace(entry);
    const isSecret = this.owner.launch.showsSecret(entry);
    this.onDisk((store, key) => (isSecret ? store.remove(key) : store.write(key, entry)));
  }

  private replace(entry: Entry): void {
    const changed = [...(this.entry?.answers ?? [])].filter(
      ([method, answer]) => !saysTheSame(method, answer, entry.answers.get(method)),
    );
    this.entry = entry;
    for (const change of new Set(changed.flatMap(([method]) => listChangeOf(method) ?? []))) {
      for (const lister of [...this.listers]) if (!lister.route.home) lister.tell(change);
    }
  }

  /** A folder that cannot be written costs a start after each restart, and no request. */
  private onDisk(use: (store: CatalogStore, key: string) => void): void {
    const { store, launch, server } = this.owner;
    try {
      use(store, launch.keyOf(this.variant));
    } catch (error) {
      server.events.emit({ type: 'catalog.unsaved', server: server.name, error: messageOf(error) });
    }
  }
}
