import { useMemo, useSyncExternalStore } from 'react';

type Parameters = Readonly<Record<string, string | number | undefined>>;

/** Where the user is: `#/PAGE?NAME=VALUE`. All that should survive a reload is kept here. */
export interface Address {
  readonly page: string;
  readonly parameters: Readonly<Record<string, string | undefined>>;
}

function parse(hash: string): Address {
  const [, page = '', query = ''] = /^#?\/?([^?]*)\??(.*)$/.exec(hash) ?? [];
  return { page, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

function subscribe(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}

export function useAddress(): Address {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parse(hash), [hash]);
}

export function linkTo(page: string, parameters: Parameters = {}): string {
  const given = Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, `${value}`]] : []));
  return given.length > 0 ? `#/${page}?${new URLSearchParams(given)}` : `#/${page}`;
}

/** Changes parameters of the present page, without a step in the browser's history. */
export function refine(changes: Parameters): void {
  const { page, parameters } = parse(location.hash);
  history.replaceState(null, '', linkTo(page, { ...parameters, ...changes }));
  dispatchEvent(new HashChangeEvent('hashchange'));
}
