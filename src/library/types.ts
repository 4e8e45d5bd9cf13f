import type {
  CreateMessageRequest,
  CreateMessageResult,
  CreateMessageResultWithTools,
  ElicitRequest,
  ElicitResult,
  Progress,
  Root,
} from '@modelcontextprotocol/client';
import type { Config, Duration } from '../config/index.js';
import type { EventListener } from '../events.js';
import type { AuthorizeHook } from '../upstream/oauth/authorizer.js';

type Awaitable<T> = T | Promise<T>;

/** Where a server's message came from. */
export interface Origin {
  readonly server: string;
  /** The scope of the call that caused it, if that named one. */
  readonly scope: string | undefined;
}

export interface QuestionContext extends Origin {
  /** Aborts when the server no longer wants the answer. */
  readonly signal: AbortSignal;
}

/** Servers are offered a capability only if its handler is given. A handler that throws answers with an error. */
export interface Handlers {
  onElicitation?(params: ElicitRequest['params'], context: QuestionContext): Awaitable<ElicitResult>;
  onSampling?(
    params: CreateMessageRequest['params'],
    context: QuestionContext,
  ): Awaitable<CreateMessageResult | CreateMessageResultWithTools>;
  /** The roots to offer, or a function that gives them. */
  readonly roots?: readonly Root[] | ((context: QuestionContext) => Awaitable<readonly Root[]>);
  /** Shows a person the login page of a remote server. Without it, such a call fails with `LOGIN_REQUIRED`. */
  readonly onAuthorize?: AuthorizeHook | undefined;
  /** Logs, list changes, resource updates and any other notification but progress. */
  onNotification?(notification: { method: string; params?: Record<string, unknown> }, origin: Origin): void;
}

export interface PoolOptions extends Config, Handlers {
  /** Connections opening and closing, servers' stderr, lost state. */
  readonly onEvent?: EventListener;
  /** Keeps a catalog there, so that a `transport()` client that only lists starts no process. Default: none. */
  readonly catalogFolder?: string;
}

export interface ScopeOptions {
  /** Calls that name the same scope share one connection, and its state, with nobody else. */
  readonly scope?: string | undefined;
}

export interface RequestOptions {
  /** Aborting it cancels the call on the server too. */
  readonly signal?: AbortSignal | undefined;
  /** For the whole call, waits included, in place of the server's `callTimeout`. 0 means none. */
  readonly timeout?: Duration | undefined;
  readonly onProgress?: ((progress: Progress) => void) | undefined;
}

export interface CallOptions extends ScopeOptions, RequestOptions {}

export interface AcquireOptions extends ScopeOptions {
  /** Aborting it gives up the wait for a connection. */
  readonly signal?: AbortSignal | undefined;
}

export type Params = Record<string, unknown>;
