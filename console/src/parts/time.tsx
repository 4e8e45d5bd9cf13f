import type { ReactNode } from 'react';
import { useNow } from '../api/queries.js';
import { NONE, span } from '../format.js';

const SOON_MS = 10_000;

export function Age({ since }: { since: number }): ReactNode {
  return span(useNow() - since);
}

export function Countdown({ to }: { to: number | undefined }): ReactNode {
  const now = useNow();
  if (to === undefined) return <span className="quiet">{NONE}</span>;
  return (
    <span role="timer" className="toned" data-tone={to - now < SOON_MS ? 'warn' : undefined}>
      {span(to - now)}
    </span>
  );
}
