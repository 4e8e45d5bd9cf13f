import type { Audience } from './channel.js';
import type { Route } from './route.js';
import { type ServerConnection, type Work, workOf } from './work.js';

/** Nobody, exactly one route, or too many to tell. */
type Suspect = Route | 'several' | undefined;

function either(a: Suspect, b: Suspect): Suspect {
  return a === undefined || b === undefined || a === b ? (a ?? b) : 'several';
}

export interface Cause {
  readonly route: Route;
  readonly audience: Audience;
}

/**
 * Logs and questions name no parent request. This finds the route behind one, from what was running when it
 * arrived, and gives none rather than guess between two sessions.
 */
export class Attribution {
  /** Routes that cancelled or left work here. Servers do not confirm that such work has stopped. */
  private abandoners: Suspect;
  private users: Suspect;
  /** Unanswered requests that Moorage sent on a route's behalf. */
  private readonly errands = new Set<{ readonly route: Route }>();

  constructor(private readonly connection: ServerConnection) {}

  get hasAbandonedWork(): boolean {
    return this.abandoners !== undefined;
  }

  used(route: Route): void {
    this.users = either(this.users, route);
  }

  abandoned(route: Route): void {
    this.abandoners = either(this.abandoners, route);
  }

  /** Counts `route` as a possible cause until the returned function is called. */
  background(route: Route): () => void {
    const errand = { route };
    this.used(route);
    this.errands.add(errand);
    return () => this.errands.delete(errand);
  }

  /** Whether all calls and tasks here, running or waiting, are this route's. */
  onlyWorkOf(route: Route): boolean {
    if (either(this.abandoners, route) !== route) return false;
    for (const lease of this.connection.work) {
      if (lease.kind !== 'control' && workOf(lease)?.route !== route) return false;
    }
    return true;
  }

  /** The one route that can have caused a message on a shared connection. */
  soleCause(members: ReadonlySet<Route>): Cause | undefined {
    let suspect = this.abandoners;
    for (const { route } of this.errands) suspect = either(suspect, route);
    for (const lease of this.connection.work) {
      const work = workOf(lease);
      if (work?.isRunning) suspect = either(suspect, work.route);
      if (suspect === 'several') return undefined;
    }
    const running = this.runningWork(undefined);
    if (running) return running;
    // With nothing running, anyone who ever used the connection may be behind it.
    suspect = this.users ?? (members.size === 1 ? [...members][0] : undefined);
    return suspect !== undefined && suspect !== 'several' && members.has(suspect) ? suspect.cause : undefined;
  }

  /** Modern requests share a route, so there each one counts as a session of its own. */
  soleCall(): Cause | undefined {
    let sole: Work | undefined;
    for (const lease of this.connection.work) {
      const work = workOf(lease);
      if (!work?.isRunning) continue;
      if (sole) return undefined;
      sole = work;
    }
    return this.hasAbandonedWork ? undefined : sole;
  }

  /** Where all routes have one owner, nothing can cross: the best guess will do. */
  likelyCause(members: ReadonlySet<Route>): Cause | undefined {
    return this.runningWork(undefined) ?? [...members].at(-1)?.cause;
  }

  /** For a message known to be this route's: best sent along with a request that it has open here. */
  causeWithin(route: Route): Cause {
    return this.runningWork(route) ?? route.cause;
  }

  /** A call comes before a task, and an attended call before a parked one: only its stream is sure to be read. */
  private runningWork(route: Route | undefined): Work | undefined {
    let parked: Work | undefined;
    let task: Work | undefined;
    for (const lease of this.connection.work) {
      const work = workOf(lease);
      if (!work?.isRunning || (route && work.route !== route)) continue;
      if (lease.kind === 'task') task ??= work;
      else if (work.audience.isAway) parked = work;
      else return work;
    }
    return parked ?? task;
  }
}
