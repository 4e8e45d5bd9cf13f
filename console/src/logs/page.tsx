import { useDisclosure } from '@mantine/hooks';
import { ScrollText } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { linkTo } from '../address.js';
import type { LogView } from '../api/contract.js';
import { type Entry, useFeed } from '../api/feed.js';
import { preciseTime } from '../format.js';
import { Empty } from '../parts/empty.js';
import { FilterBar, FreezeButton, useFilters } from '../parts/filters.js';
import { Gap } from '../parts/gap.js';
import { Heading } from '../parts/heading.js';
import { type Column, Listing } from '../parts/listing.js';

const COLUMNS: readonly Column[] = [
  { title: 'Time', width: 124 },
  { title: 'Server', width: 130 },
  { title: 'Connection', width: 96, isNumber: true },
  { title: 'Source', width: 90 },
  { title: 'Line' },
];

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes start with ESC
const COLOUR_CODES = /\u001b\[[\d;]*m/g;

export function LogsPage(): ReactNode {
  const filters = useFilters();
  const [isFrozen, { toggle }] = useDisclosure();
  const { data, error } = useFeed<LogView>('logs', filters, isFrozen);
  return (
    <>
      <Heading
        title="Logs"
        about="What each server wrote to stderr, and when its connections opened and closed."
      />
      <section className="panel fills">
        <FilterBar hint="Text in a line">
          <span className="grow" />
          <FreezeButton isFrozen={isFrozen} toggle={toggle} />
        </FilterBar>
        <Listing
          label="Log lines"
          columns={COLUMNS}
          isDense
          readsDown
          // Oldest first, so that a stack trace reads from the top.
          rows={data?.entries.toReversed().map((entry) => <Row key={entry.item.seq} entry={entry} />)}
          error={error}
          filters={filters}
          empty={
            <Empty icon={ScrollText} title="Nothing logged yet">
              Lines appear here once a server has started.
            </Empty>
          }
        />
      </section>
    </>
  );
}

const Row = memo(({ entry: { item, missed } }: { entry: Entry<LogView> }): ReactNode => {
  const { at, server, connection, source, line } = item;
  return (
    <>
      <Gap missed={missed} noun="line" columns={COLUMNS.length} />
      <tr className="log" data-source={source}>
        <td className="mono quiet">{preciseTime(at)}</td>
        <td>{server}</td>
        <td className="number">
          <a href={linkTo('connections', { server, open: connection })}>{connection}</a>
        </td>
        <td className="quiet">{source}</td>
        <td className="mono">{line.replace(COLOUR_CODES, '')}</td>
      </tr>
    </>
  );
});
