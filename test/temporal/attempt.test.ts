import { expect, test } from 'vitest';
import { isUnsent, timeLeft } from '../../src/temporal/attempt.js';
import { withinLimit } from '../../src/temporal/failures.js';
import { SentCalls } from '../../src/temporal/sent-calls.js';

test.for([
  ['a first attempt', 1, undefined, true],
  ['the attempt before said so', 3, { notSentBy: 2 }, true],
  ['the attempt before died before its first heartbeat', 2, undefined, false],
  ['the attempt before died with its heartbeats held back', 3, { notSentBy: 1 }, false],
  ['the attempt before was running', 2, { progress: { progress: 1 } }, false],
  ['the activity was reset while it ran', 1, {}, false],
  ["the details are another plugin's", 2, null, false],
])('promise 4: whether a call is known to be unsent: %s', ([, attempt, heartbeatDetails, expected]) => {
  expect(isUnsent({ attempt, heartbeatDetails })).toBe(expected);
});

test.for([
  [5000, 0, 5000],
  [5000, 60_000, 5000],
  [5000, 12_000, 2000],
  [0, 12_000, 2000],
  [5000, 9000, 0],
])(
  'ten seconds in, startToClose %i and scheduleToClose %i leave %i ms',
  ([startToCloseTimeoutMs, scheduleToCloseTimeoutMs, expected]) => {
    const times = { scheduledTimestampMs: 1000, currentAttemptScheduledTimestampMs: 11_000 };
    expect(timeLeft({ ...times, startToCloseTimeoutMs, scheduleToCloseTimeoutMs })).toBe(expected);
  },
);

test("a result's size is its bytes as JSON, not its characters", () => {
  expect(withinLimit('éé', 'Tool "a"', 6)).toBe('éé');
  expect(() => withinLimit('éé', 'Tool "a"', 5)).toThrow(
    expect.objectContaining({ type: 'RESULT_TOO_LARGE', nonRetryable: true }),
  );
});

test('promise 4: a sent call that the worker has forgotten never counts as unsent', () => {
  const sent = new SentCalls(2);
  const activities = [1, 2, 3, 4].map((n) => ({ activityId: `${n}`, scheduledTimestampMs: n }));
  for (const activity of activities.slice(0, 3)) sent.add(activity);
  expect(activities.map((activity) => sent.isUnsent(activity))).toEqual([undefined, false, false, true]);
});
