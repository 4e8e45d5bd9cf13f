import type { Client } from './endpoint.js';
import { LatestPages } from './latest-pages.js';
import { Renaming } from './merge/renaming.js';
import { HeaderCheck } from './modern/header-check.js';
import type { Server } from './server.js';
import { tryHandshake } from './trial.js';

const VERDICT_MS = 60 * 60 * 1000;
/** A server that exits or fails on the probe may simply be broken, until a legacy handshake shows otherwise. */
const DOUBTFUL_VERDICT_MS = 10_000;

/** What has been learned of a server by talking to it. A changed definition starts afresh. */
export class Habits {
  /** Whether it has sent a question other than for roots on a shared connection. */
  asksQuestions = false;
  asksForRoots = false;
  readonly latestPages = new LatestPages();
  readonly renaming = new Renaming();
  /** It has answered `server/discover`, however slowly, so silence from it means a slow start. */
  answersProbes = false;
  /** Requests of merged endpoints that it has left unanswered for too long, and still has. */
  overdue = 0;
  /** Tools whose output is not an object, which the legacy era cannot express. */
  readonly wrappedTools = new Set<unknown>();
  readonly headerCheck = new HeaderCheck();
  /** A probe that went wrong is the only evidence that it is legacy. */
  isInDoubt = false;
  private trial: Promise<void> | undefined;
  private legacyUntil: number | undefined;

  constructor(private readonly server: Server) {}

  /** Once its time is up, the verdict lasts only while connections that rest on it are open. */
  get lacksModern(): boolean {
    const { settings, definition, pool } = this.server;
    if (settings.era !== 'auto') return settings.era === 'legacy';
    if (definition.target.type === 'remote' && definition.target.transport === 'sse') return true;
    if (this.legacyUntil === undefined) return false;
    if (performance.now() < this.legacyUntil || pool.connections.size > 0) return true;
    this.legacyUntil = undefined;
    return false;
  }

  foundLegacy(isInDoubt = false): void {
    this.isInDoubt = isInDoubt;
    this.answersProbes = false;
    this.legacyUntil = performance.now() + (isInDoubt ? DOUBTFUL_VERDICT_MS : VERDICT_MS);
  }

  foundModern(): void {
    this.answersProbes = true;
    this.isInDoubt = false;
    this.legacyUntil = undefined;
  }

  shookHands(): void {
    if (this.isInDoubt) this.foundLegacy();
  }

  /** Resolves once a legacy handshake has removed the doubt, or rejects with what keeps the server from starting. */
  settleDoubt(client: Client): Promise<void> {
    this.trial ??= tryHandshake(this.server, client)
      .then(() => this.shookHands())
      .finally(() => {
        this.trial = undefined;
      });
    return this.trial;
  }
}
