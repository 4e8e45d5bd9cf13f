import { OctagonX, Users } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { linkTo } from '../address.js';
import { act, endSession } from '../api/actions.js';
import type { SessionView } from '../api/contract.js';
import { bytes, count, NONE } from '../format.js';
import { Empty } from '../parts/empty.js';
import { FilterBar, useFilters } from '../parts/filters.js';
import { Heading } from '../parts/heading.js';
import { IconButton } from '../parts/icon-button.js';
import { type Column, Listing } from '../parts/listing.js';
import { Paging, usePage } from '../parts/paging.js';
import { StateTag } from '../parts/tag.js';
import { Age, Countdown } from '../parts/time.js';

const COLUMNS: readonly Column[] = [
  { title: 'Session', width: 94 },
  { title: 'Client' },
  { title: 'Server', width: 116 },
  { title: 'Front', width: 74 },
  { title: 'Principal', width: 86 },
  { title: 'State', width: 110 },
  { title: 'In flight', width: 68, isNumber: true },
  { title: 'Queued events', width: 112, isNumber: true },
  { title: 'Age', width: 80, isNumber: true },
  { title: 'Reaped in', width: 84, isNumber: true },
  { title: 'Actions', width: 48, isUntitled: true },
];

export function SessionsPage(): ReactNode {
  const filters = useFilters();
  const { data, error } = usePage<SessionView>('sessions', filters);
  return (
    <>
      <Heading
        title="Sessions"
        about="One for each client. A session counts down only while its client is away."
      />
      <section className="panel fills">
        <FilterBar hint="Session, client, front or principal" />
        <Listing
          label="Sessions"
          columns={COLUMNS}
          rows={data?.items.map((session) => <Row key={session.label} session={session} />)}
          error={error}
          filters={filters}
          empty={
            <Empty icon={Users} title="No sessions">
              Copy a client config from the <a href={linkTo('')}>overview</a>, or open a session in{' '}
              <a href={linkTo('try')}>Try it</a>.
            </Empty>
          }
        />
        {data && <Paging total={data.total} />}
      </section>
    </>
  );
}

const Row = memo(({ session }: { session: SessionView }): ReactNode => {
  const { label, client, server, front, principal, state, calls, queuedEvents, queuedBytes } = session;
  return (
    <tr>
      <th scope="row">
        <a className="mono" href={linkTo('connections', { q: label })} title="Its connections">
          {label}
        </a>
      </th>
      <td title={client}>{client ?? NONE}</td>
      <td title={server}>{server === '*' ? <span className="quiet">all servers</span> : server}</td>
      <td>{front}</td>
      <td title={principal}>{principal ?? NONE}</td>
      <td>
        <StateTag state={state} />
      </td>
      <td className="number">{count(calls)}</td>
      <td className="number">
        {count(queuedEvents)}
        {queuedEvents > 0 && <span className="quiet"> · {bytes(queuedBytes)}</span>}
      </td>
      <td className="number">
        <Age since={session.openedAt} />
      </td>
      <td className="number">
        <Countdown to={session.reapsAt} />
      </td>
      <td className="actions">
        <IconButton icon={OctagonX} label={`End session ${label}`} onClick={() => act(endSession(label))} />
      </td>
    </tr>
  );
});
