// The payloads of the wide benchmark, and how both ends check them without parsing them.
import { wrongAnswer } from '../echo/tools.js';

const nest = (depth: number, serial: number): object =>
  depth === 0 ? { id: serial, ok: true } : { id: depth, items: [nest(depth - 1, serial), null, 1.5] };

/** A payload is a row of numbered units, so that a misplaced chunk is noticed. */
const UNITS = {
  plain: (serial: number) => `This is sentence ${serial} of some plain text. `,
  escapes: (serial: number) => `{"dir":"C:\\tmp\\${serial}",\n\t"say":"\\"hi\\""}\r\n`,
  unicode: (serial: number) => `Größe ${serial} 日本語の文 привет 🚢 `,
  nested: (serial: number, bytes: number) => nest(bytes < 1000 ? 2 : 24, serial),
};

export type Shape = keyof typeof UNITS;
export const SHAPES = Object.keys(UNITS) as Shape[];

/** A shape and a size in bytes. */
export type CargoName = `${Shape}:${number}`;

/** The key under which a payload travels. */
export const keyOf = (name: CargoName): string => `cargo:${name}`;

const KEY_START = Buffer.from('"cargo:');
const KEY_END = Buffer.from('":');
const BLOCK_BYTES = 100_000;
const made = new Map<CargoName, Buffer>();

function make(shape: Shape, bytes: number): Buffer {
  const isList = shape === 'nested';
  const units: string[] = [];
  for (let size = 0; size < Math.min(bytes, BLOCK_BYTES); ) {
    const json = JSON.stringify(UNITS[shape](units.length, bytes));
    units.push(isList ? `${json},` : json.slice(1, -1));
    size += Buffer.byteLength(units.at(-1) as string);
  }
  const block = Buffer.from(units.join(''));
  const blocks = Array.from({ length: Math.ceil(bytes / BLOCK_BYTES) }, (_, serial) => [
    Buffer.from(`${serial},`),
    block,
  ]);
  return Buffer.concat([Buffer.from(isList ? '[' : '"'), ...blocks.flat(), Buffer.from(isList ? '0]' : '"')]);
}

/** JSON as `JSON.stringify` writes it, so that it is the same after a peer has parsed and rewritten it. */
export function cargoOf(name: CargoName): Buffer {
  const [shape, bytes] = name.split(':');
  const json = made.get(name) ?? make(shape as Shape, Number(bytes));
  made.set(name, json);
  return json;
}

/** Checks every byte of the payload in `json`, if it has one, and puts `true` in its place. */
export function unload(json: Buffer): Buffer {
  const key = json.indexOf(KEY_START);
  if (key === -1) return json;
  const start = json.indexOf(KEY_END, key) + KEY_END.length;
  const name = json.toString('latin1', key + KEY_START.length, start - KEY_END.length) as CargoName;
  const cargo = cargoOf(name);
  const end = start + cargo.length;
  if (!json.subarray(start, end).equals(cargo))
    throw wrongAnswer(name, json.toString('utf8', key, key + 500));
  return Buffer.concat([json.subarray(0, start), Buffer.from('true'), json.subarray(end)]);
}
