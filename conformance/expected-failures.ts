export interface ExpectedFailure {
  /** The checks that fail. Every other check of the scenario must pass. */
  readonly checks: readonly string[];
  readonly reason: string;
}

/** By row, then by scenario. Only what cannot be expressed across eras belongs here. */
export const EXPECTED_FAILURES: Readonly<Record<string, Readonly<Record<string, ExpectedFailure>>>> = {
  'modern-to-legacy': {
    'server-stateless': {
      checks: ['sep-2575-server-rejects-undeclared-capability', 'sep-2575-missing-capability-http-400'],
      reason:
        'The legacy era has no error for a missing client capability. The server reports an ordinary tool ' +
        'failure, and nothing in that names the capability.',
    },
    'input-required-result-basic-elicitation': {
      checks: ['sep-2322-elicitation-incomplete'],
      reason: 'It demands the key "user_name" in inputRequests, and a legacy request carries no key.',
    },
    'input-required-result-ignore-extra-params': {
      checks: ['sep-2322-ignore-unexpected-params'],
      reason:
        'It answers under the key "user_name" before any question was asked. A legacy request carries no ' +
        'key by which to match that answer.',
    },
  },
};
