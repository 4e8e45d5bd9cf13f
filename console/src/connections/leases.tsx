import type { ReactNode } from 'react';
import type { ConnectionView } from '../api/contract.js';
import { count, NONE } from '../format.js';
import { Client } from '../parts/client.js';
import { type Column, Table } from '../parts/listing.js';
import { Age } from '../parts/time.js';

const COLUMNS: readonly Column[] = [
  { title: 'Holder', width: 150 },
  { title: 'Kind', width: 120 },
  { title: 'Work' },
  { title: 'Held for', width: 84, isNumber: true },
];

export function Leases({ connection }: { connection: ConnectionView }): ReactNode {
  const { leases, leaseCount, hasPrivateState, ending } = connection;
  return (
    <div>
      <h3 className="caption">Leases</h3>
      {leases.length === 0 ? (
        <p className="quiet">Nobody holds this connection.</p>
      ) : (
        <Table label="Leases" columns={COLUMNS} isDense>
          {leases.map((lease, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: leases have no id, and these rows no state
            <tr key={index}>
              <td>
                <Client name={lease.holder} />
              </td>
              <td>{lease.isWaiting ? `${lease.kind}, waiting` : lease.kind}</td>
              <td title={lease.work}>{lease.work ?? NONE}</td>
              <td className="number">
                <Age since={lease.since} />
              </td>
            </tr>
          ))}
        </Table>
      )}
      {leaseCount > leases.length && (
        <p className="quiet">And {count(leaseCount - leases.length)} newer ones.</p>
      )}
      {hasPrivateState && !ending && (
        <p className="quiet">It has private state, which its client loses if it closes.</p>
      )}
    </div>
  );
}
