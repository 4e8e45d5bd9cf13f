import { MoorageError } from '../errors.js';
import type { Handover } from './conversation.js';

const KEY = 'moorage.resume';
const FORMAT = 1;

/** A session that waits for its tab to come back from a login. It holds no token and no config. */
export interface SavedSession extends Handover {
  readonly gateway: string;
  readonly name: string;
  readonly sessionId: string;
  readonly cursor: string | undefined;
}

/** Each describes one of this page's sessions as it is now. */
const open = new Set<() => SavedSession | undefined>();
let inherited: SavedSession[] | undefined;

/** A page that may not use storage has saved nothing. */
function stored(): SavedSession[] {
  try {
    const { format, sessions } = JSON.parse(sessionStorage.getItem(KEY) ?? '{}');
    return format === FORMAT ? sessions : [];
  } catch {
    return [];
  }
}

function store(sessions: readonly SavedSession[]): void {
  if (sessions.length === 0) sessionStorage.removeItem(KEY);
  else sessionStorage.setItem(KEY, JSON.stringify({ format: FORMAT, sessions }));
}

/** The first page to look takes everything out of storage, so that a reload starts fresh. */
function inheritance(): SavedSession[] {
  if (!inherited) {
    inherited = stored();
    if (inherited.length > 0) store([]);
  }
  return inherited;
}

/** The names of the transports that were open when the tab left for a login, and have not been started again. */
export function resumableNames(): string[] {
  return inheritance().map(({ name }) => name);
}

export function claimSaved(gateway: string, name: string): SavedSession | undefined {
  const sessions = inheritance();
  const index = sessions.findIndex((saved) => saved.gateway === gateway && saved.name === name);
  return index < 0 ? undefined : sessions.splice(index, 1)[0];
}

/** Until `signal` aborts, `leaveForLogin` saves what `describe` gives. */
export function keepAcrossLogins(describe: () => SavedSession | undefined, signal: AbortSignal): void {
  open.add(describe);
  signal.addEventListener('abort', () => open.delete(describe));
}

/** Replaces or removes what is saved of a session. False if the saved state does not name it. */
export function reviseSaved(sessionId: string, revised: SavedSession | undefined): boolean {
  const sessions = stored();
  const others = sessions.filter((saved) => saved.sessionId !== sessionId);
  if (others.length === sessions.length) return false;
  store(revised ? [...others, revised] : others);
  return true;
}

/**
 * Sends the tab to a login page, and lets every session of this page wait for its return, within the grace.
 * For a login of your own; `BrowserTransport.login` is for one that a server asks for.
 */
export function leaveForLogin(url: string | URL): void {
  const page = new URL(url, location.href);
  if (!/^https?:$/.test(page.protocol))
    throw new MoorageError('INVALID_ARGUMENT', 'A login page must have an http or https URL');
  store([...open].flatMap((describe) => describe() ?? []));
  location.assign(page);
}
