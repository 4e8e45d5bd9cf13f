import { benchFile } from '../system/paths.js';
import type { Eras } from './handshake.js';

export const echoServerOf = (eras: Eras): { command: string; args: string[] } => ({
  command: process.execPath,
  args: [benchFile('echo/server.js'), eras],
});

export const echoServer = echoServerOf('legacy');

/** The `echo` tool answers with `text`, followed by `paddingOf(padding)`. */
export type EchoArguments = { text: string; padding: number };

/** The `flood` tool sends progress notifications, creates `doneFile` once all are written, and answers with `text`. */
export type FloodArguments = { text: string; count: number; bytesEach: number; doneFile: string };

/** Differs for every call, so that an answer given to the wrong caller is noticed. */
export const textOf = (serial: number): string => `hello from call ${serial}.`;

export interface Padding {
  readonly text: string;
  readonly bytes: Buffer;
}

const paddings = new Map<number, Padding>();

/** Numbered words that need no JSON escapes. No stretch repeats, so a misplaced chunk is noticed. */
export function paddingOf(length: number): Padding {
  let padding = paddings.get(length);
  if (!padding) {
    const bytes = Buffer.alloc(length);
    for (let offset = 0; offset < length; ) offset += bytes.write(` this text is at byte ${offset}`, offset);
    padding = { text: bytes.toString(), bytes };
    paddings.set(length, padding);
  }
  return padding;
}

/** Throws unless this is the result of a tool that was given `text` and `padding`. */
export function checkResult(result: unknown, text: string, padding: number): void {
  const content = (result as { content?: { text?: string }[] } | undefined)?.content;
  const actual = content?.length === 1 ? content[0]?.text : undefined;
  if (!actual?.startsWith(text) || actual.slice(text.length) !== paddingOf(padding).text) {
    throw wrongAnswer(`"${text}" and ${padding} bytes of padding`, JSON.stringify(result));
  }
}

export const wrongAnswer = (expected: string, actual: string | undefined): Error =>
  new Error(`wrong answer: expected ${expected}, got ${actual?.slice(0, 500)}`);
