// How `moorage connect` and the daemon talk. Both send lines. The first from `connect` is its Hello, and the
// rest are the client's own. A line from the daemon is a message for the client, or NOTE and then a Note.

import type { Memo } from '../../session/memo.js';

export const PROTOCOL_VERSION = 1;
export const NOTE = '#';

export interface Hello {
  readonly version: number;
  /** Undefined for all of them, merged. */
  readonly server: string | undefined;
  /** Absolute paths. */
  readonly configs: readonly string[];
  readonly cwd: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Of the session that this one carries on. */
  readonly memo: Memo | undefined;
}

export type Note =
  | { readonly type: 'welcome' }
  | { readonly type: 'refusal'; readonly code: string; readonly message: string }
  | { readonly type: 'memo'; readonly memo: Memo }
  /** For the person, on stderr. */
  | { readonly type: 'warning'; readonly message: string }
  /** The session is being ended on purpose, so there is no need to start a daemon until the client asks for something. */
  | { readonly type: 'farewell' };
