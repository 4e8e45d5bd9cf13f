// biome-ignore-all lint/suspicious/noArrayIndexKey: moments have no id, and their elements no state
import type { ReactNode } from 'react';
import { linkTo } from '../address.js';
import type { ConnectionView, Moment } from '../api/contract.js';
import { useNow } from '../api/queries.js';
import { clockTime, latency, span } from '../format.js';
import { TONES } from '../parts/tag.js';

interface Spell extends Moment {
  readonly ms: number;
}

/** Each state before the close, with how long it lasted. */
function useSpells({ timeline, ending }: ConnectionView): Spell[] {
  const now = useNow();
  return timeline
    .map((moment, index) => ({
      ...moment,
      ms: Math.max(0, (timeline[index + 1]?.at ?? ending?.at ?? now) - moment.at),
    }))
    .filter(({ state }) => state !== 'closed');
}

export function LifeBar({ connection }: { connection: ConnectionView }): ReactNode {
  const spells = useSpells(connection);
  return (
    <div className="life" data-closed={connection.ending !== undefined}>
      <div aria-hidden>
        {spells.map(({ state, ms }, index) => (
          <i key={index} data-tone={TONES[state]} style={{ flexGrow: ms + 1 }} title={state} />
        ))}
      </div>
      <span className="quiet">{span(spells.reduce((sum, { ms }) => sum + ms, 0))}</span>
    </div>
  );
}

export function Timeline({ connection }: { connection: ConnectionView }): ReactNode {
  const { server, retired, ending } = connection;
  return (
    <div>
      <h3 className="caption">Timeline</h3>
      <ol className="timeline" aria-label="Timeline">
        {useSpells(connection).map(({ at, state, ms }, index) => (
          <li key={index} data-tone={TONES[state]}>
            <time>{clockTime(at)}</time> <b>{state}</b> <span className="quiet">for {latency(ms)}</span>
            {state === 'retired' && retired && `, because ${retired}`}
          </li>
        ))}
        {ending && (
          <li data-tone={ending.error ? 'bad' : 'neutral'}>
            <time>{clockTime(ending.at)}</time> <b>closed</b> because {ending.why}
            {ending.error && <pre className="toned">{ending.error}</pre>}
          </li>
        )}
      </ol>
      <a href={linkTo('logs', { server })}>Logs of {server}</a>
    </div>
  );
}
