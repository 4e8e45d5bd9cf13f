import type { ServerDefinition, Settings } from '../config/types.js';
import { MoorageError } from '../errors.js';
import type { Events } from '../events.js';
import type { Message } from '../message/message.js';
import { Pool } from '../pool/pool.js';
import type { LinkOpener } from '../upstream/open-link.js';
import { Deadlines } from './deadlines.js';
import { LostState } from './lost-state.js';
import type { Switchboard } from './switchboard.js';

/** One named server: its current definition, its pool, and what has been learned of its habits. */
export class Server {
  readonly name: string;
  readonly pool: Pool<Switchboard>;
  readonly deadlines: Deadlines;
  readonly lostState: LostState;
  /** Whether it has sent a question other than for roots on a shared connection. */
  asksQuestions = false;
  asksForRoots = false;

  constructor(
    public definition: ServerDefinition,
    readonly events: Events,
    readonly openLink: LinkOpener,
  ) {
    this.name = definition.name;
    this.pool = new Pool(this.name, definition.settings);
    this.deadlines = new Deadlines(() => this.pool.leases());
    this.lostState = new LostState(this.name);
  }

  get settings(): Settings {
    return this.definition.settings;
  }

  /** Why this request cannot be sent at all, if so. */
  refusal(message: Message): MoorageError | undefined {
    const { maxMessageBytes } = this.settings;
    if (message.bytes.length <= maxMessageBytes) return undefined;
    return new MoorageError(
      'MESSAGE_TOO_LARGE',
      `The request is larger than maxMessageBytes (${maxMessageBytes})`,
    );
  }

  /** Running calls finish on their connections; new ones get the new definition. */
  redefine(definition: ServerDefinition): void {
    this.definition = definition;
    this.pool.limits = definition.settings;
    this.pool.retireAll('reload');
  }

  /** Ends a named scope: its connections close after their running calls, and it starts afresh unwarned. */
  releaseScope(scope: string): void {
    const owner = `scope:${scope}` as const;
    for (const connection of [...this.pool.connections]) {
      if (connection.resource.owner === owner) connection.retire('released');
    }
    this.lostState.forget(owner);
  }

  async drain(timeout: number = this.settings.drainTimeout): Promise<void> {
    await this.pool.drain(timeout);
    this.deadlines.stop();
  }
}
