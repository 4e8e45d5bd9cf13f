// Runs one library: each line of stdin is a cell and a round's length, each line of stdout the round's figures.
import { createInterface } from 'node:readline';
import { drive, type Lane } from '../load.js';
import { type CargoName, cargoOf, keyOf } from './cargo.js';
import { argumentsOf, type Cell, checkReply } from './cells.js';
import { type Library, libraries } from './libraries.js';

const [kind, name] = process.argv.slice(2) as [keyof typeof libraries, string];
const caller = await (libraries[kind].find((library) => library.name === name) as Library).connect();

type Value = string | unknown[];
const valueFor = (cargo: CargoName | undefined): Value | undefined =>
  cargo && JSON.parse(`${cargoOf(cargo)}`);

/** The check counts as this process's work, so only the first of a cell's results is compared in full. */
function laneFor(cell: Cell): Lane {
  const [up, down] = [valueFor(cell.up), valueFor(cell.down)];
  let isFirst = true;
  const isIntact = (value: Value | undefined): boolean =>
    isFirst ? JSON.stringify(value) === JSON.stringify(down) : value?.length === down?.length;
  return async (id) => {
    const values = { ...argumentsOf(cell, id), ...(cell.up && { [keyOf(cell.up)]: up }) };
    const reply = await (cell.tools ? caller.list(id) : caller.call(id, values, cell.progress !== undefined));
    const { structuredContent } = reply.result as { structuredContent?: Record<string, Value | boolean> };
    if (cell.down && structuredContent)
      structuredContent[keyOf(cell.down)] = isIntact(structuredContent[keyOf(cell.down)] as Value);
    isFirst = false;
    checkReply(cell, id, reply);
  };
}

let lanes: Lane[] = [];
console.log('ready');
for await (const line of createInterface({ input: process.stdin })) {
  const order: Cell | number = JSON.parse(line);
  if (typeof order === 'number') {
    console.log(JSON.stringify(await drive(lanes, order)));
  } else {
    lanes = Array<Lane>(order.inFlight).fill(laneFor(order));
    await drive(lanes.slice(0, 1), 0);
    console.log('ready');
  }
}
// Every server here exits when its stdin closes.
process.exit();
