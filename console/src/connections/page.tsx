import './connections.css';
import { Cable, ChevronDown, ChevronRight, OctagonX } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { refine, useAddress } from '../address.js';
import { act, killConnection } from '../api/actions.js';
import type { ConnectionView } from '../api/contract.js';
import { bytes, count, NONE } from '../format.js';
import { Client } from '../parts/client.js';
import { Empty } from '../parts/empty.js';
import { FilterBar, useFilters } from '../parts/filters.js';
import { Heading } from '../parts/heading.js';
import { IconButton } from '../parts/icon-button.js';
import { type Column, Listing } from '../parts/listing.js';
import { Paging, usePage } from '../parts/paging.js';
import { StateTag } from '../parts/tag.js';
import { Age, Countdown } from '../parts/time.js';
import { Leases } from './leases.js';
import { LifeBar, Timeline } from './timeline.js';

const COLUMNS: readonly Column[] = [
  { title: 'Connection', width: 96 },
  { title: 'Server', width: 116 },
  { title: 'State', width: 100 },
  { title: 'Held by, or why it closed' },
  { title: 'PID', width: 80, isNumber: true },
  { title: 'Memory', width: 88, isNumber: true },
  { title: 'Evicted in', width: 84, isNumber: true },
  { title: 'Life', width: 156 },
  { title: 'Actions', width: 48, isUntitled: true },
];

export function ConnectionsPage(): ReactNode {
  const filters = useFilters();
  const { open } = useAddress().parameters;
  const { data, error } = usePage<ConnectionView>('connections', filters);
  return (
    <>
      <Heading title="Connections" about="A connection lives while someone holds a lease on it." />
      <section className="panel fills">
        <FilterBar hint="Holder, pid, state or reason" />
        <Listing
          label="Connections"
          columns={COLUMNS}
          rows={data?.items.map((each) => (
            <Row key={each.id} connection={each} isOpen={`${each.id}` === open} />
          ))}
          error={error}
          filters={filters}
          empty={
            <Empty icon={Cable} title="No connections yet">
              A server starts when a client first needs it. Closed connections stay listed here, with the
              reason.
            </Empty>
          }
        />
        {data && <Paging total={data.total} />}
      </section>
    </>
  );
}

const Row = memo(({ connection, isOpen }: { connection: ConnectionView; isOpen: boolean }): ReactNode => {
  const { id, server, state, retired, pid, memoryBytes, evictsAt } = connection;
  const isLive = state !== 'closed' && state !== 'closing';
  return (
    <>
      <tr className={isOpen ? 'chosen' : undefined}>
        <th scope="row">
          <button
            type="button"
            className="opener"
            aria-label={`Connection ${id}`}
            aria-expanded={isOpen}
            onClick={() => refine({ open: isOpen ? '' : id })}
          >
            {isOpen ? <ChevronDown /> : <ChevronRight />}
            {id}
          </button>
        </th>
        <td title={server}>{server}</td>
        <td>
          <StateTag state={retired && isLive ? 'retired' : state} />
        </td>
        <td>
          <Reason connection={connection} />
        </td>
        <td className="number">{pid ?? NONE}</td>
        <td className="number">{bytes(memoryBytes)}</td>
        <td className="number">
          <Countdown to={evictsAt} />
        </td>
        <td>
          <LifeBar connection={connection} />
        </td>
        <td className="actions">
          {isLive && (
            <IconButton
              icon={OctagonX}
              label={`Kill connection ${id}`}
              onClick={() => act(killConnection(id))}
            />
          )}
        </td>
      </tr>
      {isOpen && (
        <tr className="detail">
          <td colSpan={COLUMNS.length}>
            <div className="halves">
              <Timeline connection={connection} />
              <Leases connection={connection} />
            </div>
          </td>
        </tr>
      )}
    </>
  );
});

/** Why the connection is still there, or why it is not. */
function Reason({ connection: { ending, leases, leaseCount } }: { connection: ConnectionView }): ReactNode {
  const [oldest] = leases;
  if (ending) {
    return (
      <span className={ending.error ? 'toned' : 'quiet'} data-tone={ending.error && 'bad'} title={ending.why}>
        {ending.why}
      </span>
    );
  }
  if (!oldest) return <span className="quiet">nobody</span>;
  return (
    <>
      <Client name={oldest.holder} />
      <span className="quiet">
        {' '}
        for <Age since={oldest.since} />
        {leaseCount > 1 && ` +${count(leaseCount - 1)}`}
      </span>
    </>
  );
}
