import { StringDecoder } from 'node:string_decoder';
import type { Secrets } from '../secrets.js';

export type OutputSource = 'stderr' | 'stdout';

const LINE_LENGTH = 2000;
const STDERR_END_LENGTH = 2048;

/** Turns what a server prints into bounded, masked lines, and keeps the end of its stderr. */
export class ServerLog {
  readonly #secrets: Secrets;
  readonly #onLine: (line: string, source: OutputSource) => void;
  readonly #decoder = new StringDecoder('utf8');
  #stderrEnd = '';
  #unfinished = '';

  constructor(secrets: Secrets, onLine: (line: string, source: OutputSource) => void) {
    this.#secrets = secrets;
    this.#onLine = onLine;
  }

  get stderrEnd(): string {
    return (this.#stderrEnd + this.#secrets.maskUnfinished(this.#unfinished))
      .trimEnd()
      .slice(-STDERR_END_LENGTH)
      .replace(/^[\udc00-\udfff]/, '');
  }

  /** A long line comes out in pieces, since the cause of a crash may be at either end of it. */
  addStderr(chunk: Buffer): void {
    const lines = (this.#unfinished + this.#decoder.write(chunk)).split(/[\r\n]/);
    const unfinished = lines.pop() ?? '';
    this.#unfinished = '';
    for (const line of lines) this.#finishLine(line);
    this.#unfinished = this.#emitPieces(unfinished, this.#secrets.reach);
  }

  endStderr(): void {
    const line = this.#unfinished + this.#decoder.end();
    this.#unfinished = '';
    this.#finishLine(line);
  }

  /** A long line is cut short: it may be as large as a message. */
  addNoise(line: string): void {
    const { masked, cut } = this.#secrets.maskStart(line, LINE_LENGTH);
    this.#emit(cut < line.length ? `${masked}…` : masked, 'stdout');
  }

  #finishLine(line: string): void {
    this.#emit(this.#secrets.mask(this.#emitPieces(line, 0)), 'stderr');
  }

  /** Returns the rest, which is at most one piece and `heldBack` characters. */
  #emitPieces(line: string, heldBack: number): string {
    let rest = line;
    while (rest.length > LINE_LENGTH + heldBack) {
      const { masked, cut } = this.#secrets.maskStart(rest, LINE_LENGTH);
      this.#emit(masked, 'stderr');
      rest = rest.slice(cut);
    }
    return rest;
  }

  #emit(line: string, source: OutputSource): void {
    if (line.trim() === '') return;
    if (source === 'stderr') this.#stderrEnd += `${line}\n`;
    if (this.#stderrEnd.length > 2 * STDERR_END_LENGTH)
      this.#stderrEnd = this.#stderrEnd.slice(-STDERR_END_LENGTH);
    this.#onLine(line, source);
  }
}
