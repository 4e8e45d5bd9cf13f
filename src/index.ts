export type {
  CommandServerConfig,
  Config,
  Duration,
  LoadOptions,
  MoorageConfig,
  ServerConfig,
  ServerSettings,
  Size,
  UrlServerConfig,
} from './config/index.js';
export { loadConfig } from './config/index.js';
export {
  type ErrorCode,
  HttpError,
  MoorageError,
  type Outcome,
  RPC_CODES,
  ServerError,
  ServerExitError,
} from './errors.js';
export type { CloseReason, EventListener, MoorageEvent, SessionEndReason } from './events.js';
export { createPool, type Pool } from './library/pool.js';
export type { Lease } from './library/pool-lease.js';
export type { PoolTransport } from './library/transport.js';
export type {
  AcquireOptions,
  CallOptions,
  Handlers,
  Origin,
  PoolOptions,
  QuestionContext,
  RequestOptions,
  ScopeOptions,
} from './library/types.js';
export type { ConnectionStats, ServerStats, Stats } from './routing/stats.js';
export type { AuthorizeHook, AuthorizeRequest } from './upstream/oauth/authorizer.js';
