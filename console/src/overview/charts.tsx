import type { ReactNode } from 'react';
import { useAddress } from '../address.js';
import type { Sample } from '../api/contract.js';
import { usePolled } from '../api/queries.js';
import { count, latency } from '../format.js';
import { ServerFilter } from '../parts/filters.js';
import { Chart, type Measure } from './chart.js';

const MEASURES: readonly Measure[] = [
  { title: 'Calls per second', format: count, isWhole: true, lines: [{ field: 'calls', tone: 'active' }] },
  {
    title: 'Latency',
    format: latency,
    isWhole: false,
    lines: [
      { field: 'medianMs', name: 'median', tone: 'good' },
      { field: 'p99Ms', name: 'p99', tone: 'warn' },
    ],
  },
  { title: 'Errors per second', format: count, isWhole: true, lines: [{ field: 'errors', tone: 'bad' }] },
];

export function Charts(): ReactNode {
  const { data: samples = [] } = usePolled<Sample[]>('series', { server: useAddress().parameters.server });
  return (
    <section className="panel" aria-label="Charts">
      <div className="toolbar">
        <h2 className="grow">Last two minutes</h2>
        <ServerFilter />
      </div>
      <div className="charts">
        {MEASURES.map((measure) => (
          <Chart key={measure.title} measure={measure} samples={samples} />
        ))}
      </div>
    </section>
  );
}
