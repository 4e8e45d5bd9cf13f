import type { Client, Progress } from '@modelcontextprotocol/client';
import { useRef, useState } from 'react';
import { messageOf } from '../format.js';
import { type Offer, PATIENTLY, type Values } from './offers.js';

/** One request, and what has come of it so far. */
export interface Run {
  readonly state: 'busy' | 'ok' | 'error' | 'cancelled';
  readonly progress?: Progress;
  readonly result?: object;
  readonly problem?: string;
  readonly durationMs?: number;
  cancel?(): void;
}

export interface Runs {
  /** The latest run of each offer, by its key. */
  readonly latest: ReadonlyMap<string, Run>;
  /** What the user has typed for each offer. */
  readonly drafts: Map<string, Values>;
  start(key: string, client: Client, offer: Offer, values: Values): Promise<void>;
}

export function useRuns(): Runs {
  const [latest, setLatest] = useState<ReadonlyMap<string, Run>>(new Map());
  const { current: drafts } = useRef(new Map<string, Values>());

  async function start(key: string, client: Client, offer: Offer, values: Values): Promise<void> {
    const controller = new AbortController();
    const { signal } = controller;
    const startedAt = performance.now();
    const show = (run: Run): void => setLatest((old) => new Map(old).set(key, run));
    const onprogress = (progress?: Progress): void =>
      show({ state: 'busy', progress, cancel: () => controller.abort('Cancelled in the console') });
    onprogress();
    const ending = await offer.send(client, values, { ...PATIENTLY, signal, onprogress }).then(
      (result): Run => ({ state: 'isError' in result && result.isError ? 'error' : 'ok', result }),
      (error): Run =>
        signal.aborted ? { state: 'cancelled' } : { state: 'error', problem: messageOf(error) },
    );
    show({ ...ending, durationMs: performance.now() - startedAt });
  }

  return { latest, drafts, start };
}
