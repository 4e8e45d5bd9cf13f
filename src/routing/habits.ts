import { ToolHeaders } from './modern/tool-headers.js';
import type { Server } from './server.js';

const VERDICT_MS = 60 * 60 * 1000;
/** A server that exits on the probe may simply be broken, until a legacy handshake shows otherwise. */
const DOUBTFUL_VERDICT_MS = 10_000;

/** What has been learned of a server by talking to it. A changed definition starts afresh. */
export class Habits {
  /** Whether it has sent a question other than for roots on a shared connection. */
  asksQuestions = false;
  asksForRoots = false;
  /** It has answered `server/discover`, however slowly, so silence from it means a slow start. */
  answersProbes = false;
  /** Requests of merged endpoints that it has left unanswered for too long, and still has. */
  overdue = 0;
  /** Tools whose output is not an object, which the legacy era cannot express. */
  readonly wrappedTools = new Set<unknown>();
  readonly toolHeaders = new ToolHeaders();
  /** How the probe's process ended, while that is the only evidence. */
  doubt: string | undefined;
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

  foundLegacy(doubt?: string): void {
    this.doubt = doubt;
    this.answersProbes = false;
    this.legacyUntil = performance.now() + (doubt === undefined ? VERDICT_MS : DOUBTFUL_VERDICT_MS);
  }

  foundModern(): void {
    this.answersProbes = true;
    this.legacyUntil = this.doubt = undefined;
  }

  shookHands(): void {
    if (this.doubt !== undefined) this.foundLegacy();
  }
}
