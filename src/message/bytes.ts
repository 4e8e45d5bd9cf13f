import { isAscii as isAsciiBuffer, isUtf8, transcode } from 'node:buffer';

declare const oneCharPerByte: unique symbol;

/**
 * UTF-8 bytes held in a latin1 string. V8 slices, joins and searches these without copying or decoding,
 * and they go back to a socket bit for bit. JSON's punctuation is ASCII, so it reads the same as in text.
 */
export type Bytes = string & { readonly [oneCharPerByte]: true };

export const NO_BYTES = '' as Bytes;

function isAscii(value: string): boolean {
  return Buffer.byteLength(value) === value.length;
}

export function toBytes(text: string): Bytes {
  return (isAscii(text) ? text : Buffer.from(text).toString('latin1')) as Bytes;
}

/** From here on, `transcode` makes up for its set-up: it is three times as fast as V8's decoder. */
const TRANSCODED_BYTES = 4096;

export function toText(bytes: Bytes): string {
  return isAscii(bytes) ? bytes : textOf(Buffer.from(bytes, 'latin1'));
}

export function textOf(buffer: Buffer): string {
  if (isAsciiBuffer(buffer)) return buffer.toString('latin1');
  if (buffer.length < TRANSCODED_BYTES || !isUtf8(buffer)) return buffer.toString();
  return transcode(buffer, 'utf8', 'utf16le').toString('utf16le');
}

export function isText(bytes: Bytes): boolean {
  return isAscii(bytes) || isUtf8(Buffer.from(bytes, 'latin1'));
}

export function bytesOf(buffer: Buffer, start?: number, end?: number): Bytes {
  return buffer.toString('latin1', start, end) as Bytes;
}

export function encodeJson(value: unknown): Bytes {
  return toBytes(JSON.stringify(value));
}

export function decodeJson(bytes: Bytes): unknown {
  return JSON.parse(toText(bytes));
}

export function jsonArray(elements: readonly Bytes[]): Bytes {
  return `[${elements.join(',')}]` as Bytes;
}
