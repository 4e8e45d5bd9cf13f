export { type ErrorCode, HttpError, MoorageError, ServerExitError } from '../errors.js';
export type { RpcMessage } from './conversation.js';
export { leaveForLogin, resumableNames } from './resume.js';
export { BrowserTransport } from './transport.js';
export type { BrowserTransportOptions, ConnectOptions, TransportState } from './types.js';
export type { AuthChallenge, LogLine } from './wire.js';
