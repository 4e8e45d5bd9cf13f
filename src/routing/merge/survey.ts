import { type MoorageError, messageOf } from '../../errors.js';
import { atMost, formatDuration } from '../../time.js';
import type { Member } from './member.js';

/** The wait for a server that is already overdue with something else. */
const SHORT_PATIENCE_MS = 100;

export interface Survey<T> {
  /** In the order of the config. */
  readonly answers: readonly { readonly member: Member; readonly value: T }[];
  /** Why the others are missing, by server. */
  readonly missing: Readonly<Record<string, string>>;
}

/**
 * Asks every member at once, and waits up to `patience` for each. Whatever is still unanswered then goes on,
 * and `onLate` hears of its success. Only a member's need for a session fails the whole.
 */
export async function survey<T>(
  members: readonly Member[],
  patience: number,
  ask: (member: Member) => Promise<T>,
  onLate?: () => void,
): Promise<Survey<T>> {
  const values = new Map<Member, T>();
  const errors = new Map<Member, MoorageError>();
  await Promise.all(
    members.map(async (member) => {
      const { habits } = member.server;
      const asked = ask(member).then(
        (value) => values.set(member, value),
        (error) => errors.set(member, error),
      );
      await atMost(habits.overdue > 0 ? Math.min(patience, SHORT_PATIENCE_MS) : patience, asked);
      if (values.has(member) || errors.has(member) || !onLate) return;
      habits.overdue++;
      void asked.then(() => {
        habits.overdue--;
        if (values.has(member)) onLate();
      });
    }),
  );
  for (const error of errors.values()) if (error.code === 'SESSION_REQUIRED') throw error;
  const reason = (member: Member): string =>
    errors.has(member)
      ? messageOf(errors.get(member))
      : `Server "${member.server.name}" has not answered within mergeTimeout (${formatDuration(patience)})`;
  return {
    answers: members
      .filter((member) => values.has(member))
      .map((member) => ({ member, value: values.get(member) as T })),
    missing: Object.fromEntries(
      members.filter((member) => !values.has(member)).map((member) => [member.server.name, reason(member)]),
    ),
  };
}
