import { textOf, wrongAnswer } from '../echo/tools.js';
import { type CargoName, keyOf, SHAPES } from './cargo.js';

export const MANY_TOOLS = 2000;

/** One kind of work, in a closed loop. */
export interface Cell {
  readonly name: string;
  /** On each session. */
  readonly inFlight: number;
  /** The payload of the request, and that of the result. */
  readonly up?: CargoName | undefined;
  readonly down?: CargoName | undefined;
  /** Notifications before the result. */
  readonly progress?: number;
  /** Lists this many tools, and calls none. */
  readonly tools?: number;
  /** How many times the usual length its round has, where that would hold too few turns. */
  readonly length?: number;
  /** The cell whose cost this one's may exceed by `factor`, and by no more. */
  readonly grownFrom?: { readonly name: string; readonly factor: number };
}

/** What a client got for one request. A payload that it has checked is replaced by `true`. */
export interface Reply {
  readonly result: unknown;
  readonly progress: readonly unknown[];
}

export const smallCell: Cell = { name: 'small', inFlight: 8 };

const oneWay = (size: string, bytes: number, inFlight: number, smaller?: string): Cell[] =>
  (['down', 'up'] as const).flatMap((direction) =>
    SHAPES.map((shape) => ({
      name: `${size} ${shape} ${direction}`,
      inFlight,
      [direction]: `${shape}:${bytes}`,
      ...(smaller && { grownFrom: { name: `${smaller} ${shape} ${direction}`, factor: 100 } }),
    })),
  );

/** What every front carries. The largest come last, since a peer that fails one is started afresh. */
export const frontCells: readonly Cell[] = [
  ...SHAPES.map((shape): Cell => {
    const cargo: CargoName = `${shape}:100`;
    return { name: `100 B ${shape} both`, inFlight: 8, up: cargo, down: cargo };
  }),
  { name: '100 progress', inFlight: 2, progress: 100, length: 2 },
  { name: '2,000 tools', inFlight: 1, tools: MANY_TOOLS },
  ...oneWay('100 kB', 100_000, 2),
  ...oneWay('10 MB', 10_000_000, 1, '100 kB'),
];

/** The arguments of the `carry` tool, but for the payload. */
export interface CarryArguments extends Pick<Cell, 'up' | 'down'> {
  readonly text: string;
  readonly progress?: number | undefined;
}

export function argumentsOf({ up, down, progress }: Cell, serial: number): CarryArguments {
  return { text: textOf(serial), up, down, progress };
}

interface Result {
  tools?: { name: string }[];
  content?: { text: string }[];
  structuredContent?: Record<string, unknown>;
}

/** Throws unless this is the whole answer to that request. */
export function checkReply(cell: Cell, serial: number, reply: Reply): void {
  const { tools, content, structuredContent } = reply.result as Result;
  const isRight = cell.tools
    ? tools?.length === cell.tools && tools.at(-1)?.name.endsWith('carry')
    : content?.[0]?.text === textOf(serial) &&
      (!cell.down || structuredContent?.[keyOf(cell.down)] === true) &&
      reply.progress.length === (cell.progress ?? 0) &&
      reply.progress.every((step, index) => step === index + 1);
  if (!isRight) throw wrongAnswer(`the answer to call ${serial} of "${cell.name}"`, JSON.stringify(reply));
}
