import { createHash } from 'node:crypto';

/** A xorshift generator. Each part of a run has its own, so that its choices do not depend on the others' timing. */
export class Random {
  #state: number;

  constructor(readonly seed: string) {
    this.#state = createHash('sha256').update(seed).digest().readInt32LE() || 1;
  }

  fork(name: string | number): Random {
    return new Random(`${this.seed}/${name}`);
  }

  /** From `low` up to, but not including, `high`. */
  between(low: number, high: number): number {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return low + Math.floor(((this.#state >>> 0) / 2 ** 32) * (high - low));
  }

  chance(percent: number): boolean {
    return this.between(0, 10_000) < percent * 100;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length)] as T;
  }

  /** Deals every choice once, in random order, before it deals any again. So a short run leaves out little. */
  deck<T>(choices: readonly T[]): () => T {
    const left: T[] = [];
    return () => {
      if (left.length === 0) left.push(...choices);
      return left.splice(this.between(0, left.length), 1)[0] as T;
    };
  }
}
