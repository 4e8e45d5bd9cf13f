import 'uplot/dist/uPlot.min.css';
import { useComputedColorScheme } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import { type ReactNode, useEffect, useState } from 'react';
import Plot from 'uplot';
import type { Sample } from '../api/contract.js';
import { clockTime, NONE } from '../format.js';
import type { Tone } from '../parts/tag.js';

const WINDOW_MS = 120_000;
const TICK_MS = 30_000;
const HEIGHT = 132;
const WHOLE_STEPS = [1, 10, 100, 1000, 10_000, 100_000].flatMap((power) => [power, 2 * power, 5 * power]);

export interface Measure {
  readonly title: string;
  readonly format: (value: number) => string;
  readonly isWhole: boolean;
  readonly lines: readonly { readonly field: keyof Sample; readonly name?: string; readonly tone: Tone }[];
}

/** A canvas cannot use a CSS variable, so it is looked up at each drawing. */
const colour = (name: string, opacity = ''): (() => string) => {
  return () => getComputedStyle(document.body).getPropertyValue(`--${name}`) + opacity;
};

function optionsFor({ lines, format, isWhole }: Measure, onPoint: (index?: number) => void): Plot.Options {
  const axis = { stroke: colour('quiet'), font: '11px "Inter Variable", sans-serif', ticks: { show: false } };
  return {
    width: 0,
    height: HEIGHT,
    padding: [8, 14, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, setScale: false } },
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? undefined)] },
    scales: {
      x: { time: false, range: () => [-WINDOW_MS, 0] },
      y: { range: (_plot, _least, most) => [0, Math.max((most ?? 0) * 1.15, isWhole ? 2 : 1)] },
    },
    axes: [
      {
        ...axis,
        size: 24,
        grid: { show: false },
        incrs: [TICK_MS],
        space: 1,
        values: (_plot, ticks) => ticks.map((ms) => (ms === 0 ? 'now' : `${ms / 1000}s`)),
      },
      {
        ...axis,
        size: 54,
        space: 22,
        grid: { stroke: colour('line'), width: 1 },
        ...(isWhole && { incrs: WHOLE_STEPS }),
        values: (_plot, ticks) => ticks.map(format),
      },
    ],
    series: [
      {},
      ...lines.map(({ tone }) => ({
        stroke: colour(tone),
        fill: lines.length === 1 ? colour(tone, '22') : undefined,
        width: 1.5,
        // A second with calls between two without has no line, and needs a point.
        points: { show: false, size: 4, fill: colour(tone), filter: lonePoints },
      })),
    ],
  };
}

function lonePoints({ data }: Plot, series: number): number[] {
  const values = Array.from(data[series] ?? []);
  const has = (index: number): boolean => typeof values[index] === 'number';
  return [...values.keys()].filter((index) => has(index) && !has(index - 1) && !has(index + 1));
}

export function Chart({ measure, samples }: { measure: Measure; samples: readonly Sample[] }): ReactNode {
  const { ref, width } = useElementSize<HTMLDivElement>();
  const [frame, setFrame] = useState<HTMLDivElement | null>(null);
  const [plot, setPlot] = useState<Plot>();
  const [pointed, setPointed] = useState<number>();
  const scheme = useComputedColorScheme();

  useEffect(() => {
    if (!frame) return;
    const created = new Plot(optionsFor(measure, setPointed), undefined, frame);
    setPlot(created);
    return () => created.destroy();
  }, [frame, measure]);

  useEffect(() => plot?.setSize({ width, height: HEIGHT }), [plot, width]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new scheme needs a new drawing
  useEffect(() => {
    const end = samples.at(-1)?.at ?? 0;
    plot?.setData([
      samples.map(({ at }) => at - end),
      ...measure.lines.map(({ field }) => samples.map((sample) => sample[field] ?? null)),
    ]);
  }, [plot, measure, samples, scheme]);

  const sample = samples.at(pointed ?? -1);
  return (
    <figure className="chart" aria-label={measure.title} ref={ref}>
      <figcaption>
        <span className="caption grow">
          {pointed !== undefined && sample ? clockTime(sample.at) : measure.title}
        </span>
        {measure.lines.map(({ field, name, tone }) => (
          <span key={field} className="reading" data-tone={tone}>
            {name} <b>{sample?.[field] === undefined ? NONE : measure.format(sample[field])}</b>
          </span>
        ))}
      </figcaption>
      <div ref={setFrame} />
    </figure>
  );
}
