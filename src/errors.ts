/**
 * Every failure that Moorage itself can cause, with the number it carries in a JSON-RPC error.
 * Both are stable. The numbers stay clear of -32768..-32000, which JSON-RPC and MCP reserve.
 */
export const RPC_CODES = {
  CONFIG_INVALID: 1001,
  UNKNOWN_SERVER: 1002,
  INVALID_ARGUMENT: 1003,
  FORBIDDEN: 1004,
  START_FAILED: 1010,
  START_TIMEOUT: 1011,
  ACQUIRE_TIMEOUT: 1012,
  OVERLOADED: 1013,
  UNREACHABLE: 1014,
  LOGIN_REQUIRED: 1015,
  LOGIN_FAILED: 1016,
  SESSION_REQUIRED: 1017,
  WRONG_ERA: 1018,
  SERVER_EXITED: 1020,
  STATE_LOST: 1021,
  CALL_TIMEOUT: 1022,
  CANCELLED: 1023,
  SESSION_ENDED: 1024,
  CLOSED: 1025,
  CONNECTION_LOST: 1026,
  REMOTE_SESSION_EXPIRED: 1027,
  MESSAGE_TOO_LARGE: 1030,
  MESSAGE_DROPPED: 1031,
  BAD_RESPONSE: 1032,
  QUESTION_REFUSED: 1033,
  SERVER_ERROR: 1040,
  HTTP_ERROR: 1041,
  LISTEN_FAILED: 1050,
} as const;

export type ErrorCode = keyof typeof RPC_CODES;

/** What is known of the failed request: only one that is `not-sent` is always safe to repeat. */
export type Outcome = 'not-sent' | 'unknown' | 'answered';

export interface ErrorDetails {
  readonly outcome?: Outcome;
  readonly cause?: unknown;
}

/** The base of everything that Moorage throws. Branch on `code`; messages may change. */
export class MoorageError extends Error {
  override readonly name: string = 'MoorageError';
  readonly code: ErrorCode;
  readonly outcome: Outcome;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    super(message, 'cause' in details ? { cause: details.cause } : undefined);
    this.code = code;
    this.outcome = details.outcome ?? 'not-sent';
  }
}

export interface Exit {
  readonly exitCode: number | null;
  readonly signal: string | null;
  /** The end of the server's stderr. */
  readonly stderr: string;
}

/** A server's process ended: at start (`START_FAILED`) or later (`SERVER_EXITED`). */
export class ServerExitError extends MoorageError implements Exit {
  override readonly name = 'ServerExitError';
  readonly exitCode: number | null;
  readonly signal: string | null;
  readonly stderr: string;

  constructor(code: 'START_FAILED' | 'SERVER_EXITED', message: string, exit: Exit, details?: ErrorDetails) {
    super(code, message, details);
    this.exitCode = exit.exitCode;
    this.signal = exit.signal;
    this.stderr = exit.stderr;
  }
}

/** A remote server answered with an HTTP failure that holds no answer to the request. */
export class HttpError extends MoorageError {
  override readonly name = 'HttpError';

  constructor(
    readonly status: number,
    message: string,
    details?: ErrorDetails,
  ) {
    super('HTTP_ERROR', message, details);
  }
}

export interface RpcError {
  readonly code: number;
  readonly message: string;
  readonly data?: unknown;
}

/** The server answered with a JSON-RPC error. `message` is the server's own. */
export class ServerError extends MoorageError {
  override readonly name = 'ServerError';
  readonly rpcCode: number;
  readonly data: unknown;

  constructor(error: RpcError) {
    super('SERVER_ERROR', error.message, { outcome: 'answered' });
    this.rpcCode = error.code;
    this.data = error.data;
  }
}

/** The text of anything thrown. */
export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

export function unwritableState(cause: unknown, code: ErrorCode = 'CONFIG_INVALID'): MoorageError {
  return new MoorageError(
    code,
    `Cannot write to the state folder: ${messageOf(cause)}. Set MOORAGE_HOME to a folder that can be written`,
  );
}
