import { Switch } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Activity, Braces } from 'lucide-react';
import { memo, type ReactNode, useState } from 'react';
import { linkTo } from '../address.js';
import { act, setCapture } from '../api/actions.js';
import type { CallView } from '../api/contract.js';
import { type Entry, useFeed } from '../api/feed.js';
import { useStatus } from '../api/queries.js';
import { bytes, latency, preciseTime } from '../format.js';
import { Empty } from '../parts/empty.js';
import { ChoiceFilter, FilterBar, FreezeButton, useFilters } from '../parts/filters.js';
import { Gap } from '../parts/gap.js';
import { Heading } from '../parts/heading.js';
import { type Column, Listing } from '../parts/listing.js';
import { TONES } from '../parts/tag.js';
import { CallDrawer } from './call-drawer.js';

const OUTCOMES: readonly CallView['outcome'][] = ['ok', 'tool_error', 'error', 'failed', 'cancelled'];

const COLUMNS: readonly Column[] = [
  { title: 'Time', width: 136 },
  { title: 'Server', width: 110 },
  { title: 'Client', width: 132 },
  { title: 'Method', width: 124 },
  { title: 'Name' },
  { title: 'Outcome', width: 124 },
  { title: 'Duration', width: 78, isNumber: true },
  { title: 'Request', width: 76, isNumber: true },
  { title: 'Response', width: 88, isNumber: true },
];

export function TrafficPage(): ReactNode {
  const { isCapturing } = useStatus();
  const filters = useFilters();
  const [isFrozen, { toggle }] = useDisclosure();
  const [chosen, choose] = useState<CallView>();
  const { data, error } = useFeed<CallView>('calls', filters, isFrozen || chosen !== undefined);
  return (
    <>
      <Heading title="Traffic" about="Every client's calls as they finish, newest first." />
      <section className="panel fills">
        <FilterBar hint="Tool, method, client or error code">
          <ChoiceFilter name="outcome" values={OUTCOMES} />
          <span className="grow" />
          <Switch
            size="xs"
            label="Capture payloads"
            checked={isCapturing}
            onChange={() => act(setCapture(!isCapturing))}
          />
          <FreezeButton isFrozen={isFrozen} toggle={toggle} />
        </FilterBar>
        <Listing
          label="Calls"
          columns={COLUMNS}
          isDense
          rows={data?.entries.map((entry) => (
            <Row key={entry.item.seq} entry={entry} isCapturing={isCapturing} choose={choose} />
          ))}
          error={error}
          filters={filters}
          empty={
            <Empty icon={Activity} title="Waiting for calls">
              Calls are recorded only while someone is watching. Make one from a client, or in{' '}
              <a href={linkTo('try')}>Try it</a>.
            </Empty>
          }
        />
      </section>
      <CallDrawer call={chosen} onClose={() => choose(undefined)} />
    </>
  );
}

interface RowProps {
  readonly entry: Entry<CallView>;
  readonly isCapturing: boolean;
  readonly choose: (call: CallView) => void;
}

const Row = memo(({ entry: { item: call, missed }, isCapturing, choose }: RowProps): ReactNode => {
  return (
    <>
      {/* A click on the button, also by keyboard, reaches the row. */}
      <tr className="clickable" onClick={() => choose(call)}>
        <td>
          <button type="button" className="opener mono" aria-haspopup="dialog">
            {preciseTime(call.at)}
            {isCapturing && call.hasPayloads && <Braces aria-label="with payloads" />}
          </button>
        </td>
        <td>{call.server}</td>
        <td>{call.client}</td>
        <td className="mono">{call.method}</td>
        <td className="mono" title={call.name}>
          {call.name}
        </td>
        <td className="toned" data-tone={TONES[call.outcome]}>
          {call.outcome === 'failed' ? (call.code ?? call.outcome) : `${call.outcome} ${call.code ?? ''}`}
        </td>
        <td className="number">{latency(call.durationMs)}</td>
        <td className="number quiet">{bytes(call.requestBytes)}</td>
        <td className="number quiet">{bytes(call.responseBytes)}</td>
      </tr>
      <Gap missed={missed} noun="call" columns={COLUMNS.length} />
    </>
  );
});
