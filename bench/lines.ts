import type { Readable, Writable } from 'node:stream';

const NEWLINE = 0x0a;

/** Calls back with each line, without its newline. A line is copied at most once, however long it is. */
export function readLines(input: Readable, onLine: (line: Buffer) => void): void {
  const parts: Buffer[] = [];
  input.on('data', (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      const last = chunk.subarray(start, end);
      onLine(parts.length === 0 ? last : Buffer.concat([...parts.splice(0), last]));
      start = end + 1;
    }
    if (start < chunk.length) parts.push(chunk.subarray(start));
  });
}

/** Returns a writer that joins the lines of one turn of the event loop into one write. */
export function lineBatcher(output: Writable): (line: string) => void {
  let batch = '';
  const flush = (): void => {
    output.write(batch);
    batch = '';
  };
  return (line) => {
    if (batch === '') setImmediate(flush);
    batch += `${line}\n`;
  };
}

export type Part = string | Buffer;

/** Like `lineBatcher`, for text mixed with bytes that must not be copied. */
export function partBatcher(output: Writable): (...parts: Part[]) => void {
  let text = '';
  let isDue = false;
  const flush = (): void => {
    if (text !== '') output.write(text);
    text = '';
    isDue = false;
    output.uncork();
  };
  return (...parts) => {
    if (!isDue) {
      isDue = true;
      output.cork();
      setImmediate(flush);
    }
    for (const part of parts) {
      if (typeof part === 'string') {
        text += part;
      } else {
        if (text !== '') output.write(text);
        text = '';
        output.write(part);
      }
    }
  };
}
