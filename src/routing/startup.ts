import { HttpError, MoorageError, ServerError, ServerExitError } from '../errors.js';
import { notification } from '../message/build.js';
import { MODERN_VERSION } from '../message/era.js';
import type { Message } from '../message/message.js';
import { expectResult, rpcErrorOf } from '../message/read.js';
import {
  HEADER_MISMATCH,
  INVALID_PARAMS,
  INVALID_REQUEST,
  METHOD_NOT_FOUND,
  UNSUPPORTED_VERSION,
} from '../message/rpc-codes.js';
import { formatDuration, type Timer } from '../time.js';
import { ask, type Conversation, type Upstream, type UpstreamListener } from '../upstream/upstream.js';
import { discoverFor } from './bridge/introductions.js';
import { ModernServerBridge } from './bridge/modern-server.js';
import { Handshake } from './handshake.js';
import type { Server } from './server.js';

const INITIALIZED = notification('notifications/initialized');

/** How long a probe may meet silence before `initialize` is tried beside it. */
const SILENCE_MS = 2000;
const REMOTE_SILENCE_MS = 10_000;
/** A server that was only slow to start may answer the two in either order. */
const STRAGGLER_MS = 500;

/** How a server of the modern era alone may turn `initialize` down. */
const MODERN_REFUSALS = [
  UNSUPPORTED_VERSION,
  METHOD_NOT_FOUND,
  INVALID_PARAMS,
  INVALID_REQUEST,
  HEADER_MISMATCH,
];

export interface Opening {
  /** The answer to the handshake, which later clients of the connection get as theirs. */
  readonly greeting: Message;
  /** There if the server lacks the handshake's era. */
  readonly bridge?: Conversation;
}

/** A server that does not understand a request says so with one of these. Others concern the way to it. */
function isRejection(error: unknown): boolean {
  return (
    error instanceof HttpError && error.status < 500 && ![401, 403, 407, 408, 429].includes(error.status)
  );
}

/** The error of a process that ended before its handshake was through. */
export function failedStart(error: MoorageError): MoorageError {
  return error instanceof ServerExitError ? new ServerExitError('START_FAILED', error.message, error) : error;
}

/** Opens one connection's conversation, in the client's own era whenever the server has it. */
export class Startup {
  private isProbing = false;
  private probeFailed = false;
  private readonly timers: Timer[] = [];

  constructor(
    private readonly server: Server,
    private readonly upstream: Upstream,
    private readonly listener: UpstreamListener,
  ) {}

  /** A modern handshake fails with `WRONG_ERA` if this connection cannot serve it; the server's habits say why. */
  async run(handshake: Handshake): Promise<Opening> {
    const { name, settings } = this.server;
    const limit = `startTimeout (${formatDuration(settings.startTimeout)})`;
    void this.expiry(settings.startTimeout).then(() =>
      this.listener.ended(
        new MoorageError('START_TIMEOUT', `Server "${name}" did not answer its handshake within ${limit}`),
      ),
    );
    try {
      return await (handshake.era === 'modern' ? this.openModern() : this.openLegacy(handshake));
    } catch (error) {
      throw this.explain(error as MoorageError);
    } finally {
      this.stop();
    }
  }

  stop(): void {
    for (const timer of this.timers) clearTimeout(timer);
  }

  /** The error for the callers who waited. None of their requests has been sent. */
  explain(error: MoorageError): MoorageError {
    if (!(error instanceof ServerExitError)) {
      return error.outcome === 'unknown'
        ? new MoorageError('START_FAILED', error.message, { cause: error })
        : error;
    }
    const hasRun = error.exitCode !== null || error.signal !== null;
    if (!this.isProbing || !hasRun || this.isKnownModern) return failedStart(error);
    this.server.habits.foundLegacy(true);
    return this.wrongEra();
  }

  private get isKnownModern(): boolean {
    return this.server.habits.answersProbes || this.server.settings.era === 'modern';
  }

  /** Resolves when an unanswered probe begins to suggest a legacy server, which for a known modern one is never. */
  private silence(): Promise<undefined> {
    if (this.isKnownModern) return new Promise(() => {});
    return this.after(this.server.definition.target.type === 'remote' ? REMOTE_SILENCE_MS : SILENCE_MS);
  }

  private async openModern(): Promise<Opening> {
    const { habits } = this.server;
    this.isProbing = true;
    const probe = this.discover(Handshake.MODERN.message);
    let isSpoiled = false;
    const triedLegacy = async (): Promise<Message | undefined> => {
      isSpoiled = true;
      const response = await ask(this.upstream, Handshake.own({}, false).message).catch(() => undefined);
      return response?.kind === 'result' ? Promise.race([probe, this.after(STRAGGLER_MS)]) : probe;
    };
    const greeting = await Promise.race([probe, this.silence().then(triedLegacy)]);
    if (!greeting) throw this.notModern();
    habits.foundModern();
    // A dual-era process keeps to the era of its first real request.
    if (isSpoiled) throw this.wrongEra();
    this.upstream.era = 'modern';
    return { greeting };
  }

  private async openLegacy(handshake: Handshake): Promise<Opening> {
    const { habits, definition, settings } = this.server;
    // Over HTTP a probe costs one round trip and spoils nothing.
    const prefersModern =
      handshake.takesEitherEra && definition.target.type === 'remote' && !habits.lacksModern;
    if (prefersModern || settings.era === 'modern') {
      const probe = this.discover(discoverFor(handshake));
      const outcome = await Promise.race([probe, this.silence().then(() => 'silence' as const)]);
      if (typeof outcome === 'object') return this.bridge(handshake, outcome);
      // Silence earns no verdict here: the probe may be waiting for a login.
      const refusal = outcome === 'silence' ? undefined : this.notModern();
      if (settings.era === 'modern') throw refusal;
    }
    try {
      return await this.initialize(handshake);
    } catch (error) {
      const mayBeModern =
        error instanceof ServerError ? MODERN_REFUSALS.includes(error.rpcCode) : isRejection(error);
      if (!mayBeModern || settings.era === 'legacy') throw error;
      const probe = this.discover(discoverFor(handshake)).catch(() => undefined);
      const discovered = await (definition.target.type === 'remote'
        ? probe
        : Promise.race([probe, this.after(SILENCE_MS)]));
      if (!discovered) throw error;
      return this.bridge(handshake, discovered);
    }
  }

  private async initialize(handshake: Handshake): Promise<Opening> {
    const greeting = expectResult(await ask(this.upstream, handshake.message));
    if (typeof greeting.result.protocolVersion !== 'string') {
      throw new MoorageError(
        'START_FAILED',
        `Server "${this.server.name}" answered initialize without a protocolVersion`,
      );
    }
    this.server.habits.shookHands();
    this.upstream.post(INITIALIZED);
    return { greeting };
  }

  /** The server's answer, if it has the modern era. */
  private async discover(probe: Message, isRetry = false): Promise<Message | undefined> {
    let response: Message;
    try {
      response = await ask(this.upstream, probe);
    } catch (error) {
      // Some legacy servers meet any request without a session with a 500.
      this.probeFailed = error instanceof HttpError && error.status === 500 && !this.isKnownModern;
      if (this.probeFailed || isRejection(error)) return undefined;
      throw error;
    }
    const offers = (versions: unknown): boolean =>
      Array.isArray(versions) && versions.includes(MODERN_VERSION);
    if (response.kind === 'result') return offers(response.result.supportedVersions) ? response : undefined;
    // A refusal that names our version as supported asks for another try with it.
    const { code, data } = rpcErrorOf(response);
    const invitesRetry = code === UNSUPPORTED_VERSION && offers(Object(data).supported);
    return invitesRetry && !isRetry ? this.discover(probe, true) : undefined;
  }

  private async bridge(handshake: Handshake, discovered: Message): Promise<Opening> {
    this.server.habits.foundModern();
    this.upstream.era = 'modern';
    const bridge = new ModernServerBridge(
      this.upstream,
      this.listener,
      handshake,
      discovered,
      this.server.habits,
    );
    await Promise.race([bridge.begin(), this.after(SILENCE_MS)]);
    return { greeting: bridge.greeting, bridge };
  }

  private notModern(): MoorageError {
    const { name, settings, habits } = this.server;
    if (settings.era === 'modern') {
      return new MoorageError(
        'START_FAILED',
        `Server "${name}" has "era": "modern", but does not speak ${MODERN_VERSION}`,
      );
    }
    habits.foundLegacy(this.probeFailed);
    return this.wrongEra();
  }

  private wrongEra(): MoorageError {
    return new MoorageError(
      'WRONG_ERA',
      `This connection only showed which era server "${this.server.name}" speaks`,
    );
  }

  /** A person's login has a limit of its own, and is not held against the server. */
  private async expiry(timeout: number): Promise<void> {
    do await this.after(timeout);
    while (this.upstream.link.hasAwaitedPerson?.(timeout));
  }

  /** Never settles once the start is over. */
  private after(delay: number): Promise<undefined> {
    return new Promise((resolve) => this.timers.push(setTimeout(() => resolve(undefined), delay)));
  }
}
