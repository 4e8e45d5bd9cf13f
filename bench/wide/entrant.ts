import type { Options } from '../benchmark.js';
import type { Contender } from '../contender.js';
import type { Eras } from '../echo/handshake.js';
import type { ServerEntry } from '../gateway/server-entry.js';
import { drive, type Round } from '../load.js';
import { benchFile } from '../system/paths.js';
import type { Program } from '../system/program.js';
import { type Cell, MANY_TOOLS } from './cells.js';
import { laneOn, type Wire } from './wire.js';

/** A contender whose processes serve every cell of a table. */
export interface Entrant extends Pick<Contender, 'name' | 'role'> {
  /** Whether it runs this cell. By default it runs all. */
  takes?(cell: Cell): boolean;
  start(options: Options): Promise<Running>;
}

export interface Running {
  /** Those whose CPU time counts, the one nearest the client first. */
  readonly programs: readonly [Program, ...Program[]];
  /** Sets up what the rounds of one cell share. That is not measured. */
  prepare(cell: Cell): Promise<Prepared>;
}

export interface Prepared {
  round(seconds: number): Promise<Round>;
  finish?(): void | Promise<void>;
}

export const wideServer = (eras: Eras, tools = MANY_TOOLS): ServerEntry => ({
  command: process.execPath,
  args: [benchFile('wide/server.js'), eras, `${tools}`],
});

/** Loads each wire with each of `tools`, from this process. */
export function loadOn(wires: readonly Wire[], cell: Cell, tools: readonly string[] = ['carry']): Prepared {
  const lanes = wires.flatMap((wire) =>
    tools.flatMap((tool) => Array.from({ length: cell.inFlight }, () => laneOn(wire, cell, tool))),
  );
  return {
    round: (seconds) => drive(lanes, seconds),
    finish() {
      for (const wire of wires) wire.hangUp();
    },
  };
}
