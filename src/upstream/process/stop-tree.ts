import { setTimeout as delay } from 'node:timers/promises';

export type StopSignal = 'SIGTERM' | 'SIGKILL';

/** A server's process and its descendants, as one platform lets us see them. No method fails. */
export interface ProcessTree {
  /** Looks for the tree's present members. */
  survey(): Promise<void>;
  /** Whether the last survey found nothing running. */
  readonly empty: boolean;
  signal(signal: StopSignal): void;
}

/** The process that Moorage spawned. */
export interface Root {
  readonly running: boolean;
  readonly exited: Promise<void>;
  closeStdin(): void;
}

/** The waits, with the surveys that can prolong them, add up to less than five seconds. */
const AFTER_EOF = 400;
const AFTER_SIGTERM = 2000;
const AFTER_SIGKILL = 800;
const SURVEY_LIMIT = 350;
const FIRST_POLL = 10;
const SLOWEST_POLL = 200;

const sleep = (ms: number): Promise<void> => delay(Math.max(0, ms), undefined, { ref: false });

/** Closes stdin, then escalates until the tree is empty. Its timers do not keep the host alive. */
export async function stopTree(root: Root, tree: ProcessTree): Promise<void> {
  const survey = (): Promise<void> => Promise.race([tree.survey(), sleep(SURVEY_LIMIT)]);

  async function emptiesWithin(ms: number): Promise<boolean> {
    const deadline = performance.now() + ms;
    if (root.running) await Promise.race([root.exited, sleep(ms)]);
    for (let poll = FIRST_POLL; ; poll = Math.min(2 * poll, SLOWEST_POLL)) {
      await survey();
      if (tree.empty) return true;
      const left = deadline - performance.now();
      if (left <= 0) return false;
      await sleep(Math.min(poll, left));
    }
  }

  // Parentage is lost when a parent exits, so look before anything is asked to.
  if (root.running) await survey();
  root.closeStdin();
  if (await emptiesWithin(AFTER_EOF)) return;
  tree.signal('SIGTERM');
  if (await emptiesWithin(AFTER_SIGTERM)) return;
  // The second round is for a process that detached between the last survey and the first round.
  for (let round = 0; round < 2; round++) {
    tree.signal('SIGKILL');
    if (await emptiesWithin(AFTER_SIGKILL / 2)) return;
  }
}
