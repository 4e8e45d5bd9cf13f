import { Store } from '../store.js';

const KEY = 'moorage.console.token';

/** The operator's token. It lasts as long as the tab. */
export const token = new Store<string | undefined>(sessionStorage.getItem(KEY) ?? undefined);

export function setToken(value: string | undefined): void {
  if (value) sessionStorage.setItem(KEY, value);
  else sessionStorage.removeItem(KEY);
  token.set(value || undefined);
}

/** The link that `serve` prints ends in `#token=SECRET`. The secret must not stay in the address. */
export function takeTokenFromAddress(): void {
  if (!location.hash.startsWith('#token=')) return;
  // A plus sign is part of the token, not a space.
  const fragment = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B'));
  history.replaceState(null, '', '#/');
  setToken(fragment.get('token') ?? undefined);
}
