export interface ExpectedFailure {
  /** The checks that fail. Every other check of the scenario must pass. */
  readonly checks: readonly string[];
  readonly reason: string;
}

/** By row, then by scenario. Only what cannot be expressed across eras belongs here. */
export const EXPECTED_FAILURES: Readonly<Record<string, Readonly<Record<string, ExpectedFailure>>>> = {};
