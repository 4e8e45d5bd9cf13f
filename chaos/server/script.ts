/** What a call asks its server to do. Each but `hang` and the faults that prevent it ends in an answer. */
export type Act = 'echo' | 'slow' | 'log' | 'ask' | 'error' | ServerFault;

/**
 * - `crash`: the process exits, or the remote session is lost with all its sockets.
 * - `freeze`: the process reads and writes nothing for a while.
 * - `flood`: megabytes of progress. `noise`: junk on stdout and stderr.
 * - `sever`: the call runs, and its socket is destroyed. `http-500`: it runs, and gets that status.
 * - `forget`: the remote session gets 404 from now on.
 */
export const SERVER_FAULTS = [
  'crash',
  'hang',
  'freeze',
  'flood',
  'noise',
  'sever',
  'http-500',
  'forget',
] as const;

export type ServerFault = (typeof SERVER_FAULTS)[number];

/** A call's arguments, beside its payload. */
export interface Script {
  /** The call's number in the run. */
  readonly n: number;
  readonly act: Act;
  readonly client: string;
  /** Calls may meet in one process or remote session only if this is equal. */
  readonly tenant: string;
  /** How long the act takes. */
  readonly ms: number;
  /** How many progress notifications come first. */
  readonly steps: number;
}

/** The `structuredContent` of a result, or the `data` of a scripted error, beside the payload. */
export interface Receipt {
  readonly n: number;
  /** For `ask`: the number of the call that the answer was given for, or why there was none. */
  readonly answer?: number | string | undefined;
}

export const SCRIPTED_ERROR = -32602;
export const UNKNOWN_METHOD = 'chaos/run';

const BEFORE = ',"payload":';
const AFTER = ',"payloadEnd":0';

/** The JSON of `fields`, with `payload` among them as it is spelled. */
export function withPayload(fields: object, payload: string): string {
  return `${JSON.stringify(fields).slice(0, -1)}${BEFORE}${payload}${AFTER}}`;
}

export function payloadIn(message: string): string {
  return message.slice(message.indexOf(BEFORE) + BEFORE.length, message.lastIndexOf(AFTER));
}
