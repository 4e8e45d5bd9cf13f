import { keepPreviousData, QueryClient, type UseQueryResult, useQuery } from '@tanstack/react-query';
import { createContext, use, useState } from 'react';
import type { Status } from './contract.js';
import { get, needsSignIn, type Query } from './request.js';
import { token } from './token.js';

/** The browser often shares its cores with the gateway, so every redraw is taken from the calls. */
const POLL_MS = 2000;

/** A query polls while a component shows it and the tab is visible, with one request at a time. */
export const queries = new QueryClient({
  defaultOptions: {
    queries: {
      refetchInterval: ({ state }) => (needsSignIn(state.error) ? false : POLL_MS),
      retry: false,
      gcTime: 0,
      // Loopback works while the browser thinks that it is offline.
      networkMode: 'always',
    },
    mutations: { networkMode: 'always' },
  },
});

token.subscribe(() => queries.resetQueries());

/** The latest answer, and the error if the latest poll failed. */
export interface Polled<Answer> {
  readonly data: Answer | undefined;
  readonly error: Error | undefined;
}

/** A query without data forgets its error as each poll starts, which would make the page flicker. */
export function useSteady<Answer>({ data, error, isPending }: UseQueryResult<Answer>): Polled<Answer> {
  const [settled, setSettled] = useState(error);
  if (!isPending && error !== settled) setSettled(error);
  return { data, error: settled ?? undefined };
}

export function usePolled<Answer>(path: string, query?: Query): Polled<Answer> {
  const queryFn = (): Promise<Answer> => get(path, query);
  return useSteady(
    useQuery({ queryKey: [path, query], queryFn, placeholderData: query && keepPreviousData }),
  );
}

export const StatusContext = createContext<Status | undefined>(undefined);

/** The latest status. Pages are shown only once there is one. */
export const useStatus = (): Status => use(StatusContext) as Status;

/** The gateway's clock as of the latest poll. The browser's own may be set differently. */
export const useNow = (): number => useStatus().now;
