/** Sets the entry `name` of the table at `section`, or removes it if `entry` is undefined. */
export interface Edit {
  readonly section: readonly string[];
  readonly name: string;
  readonly entry: object | undefined;
}

export type Range = readonly [start: number, end: number];

export function lineEndOf(text: string): string {
  return text.includes('\r\n') ? '\r\n' : '\n';
}

export function splice(text: string, [start, end]: Range, replacement: string): string {
  return text.slice(0, start) + replacement + text.slice(end);
}

function lineBefore(text: string, offset: number): string {
  return text.slice(text.lastIndexOf('\n', offset - 1) + 1, offset);
}

export function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(lineBefore(text, offset))?.[0] ?? '';
}

/** The comments on lines of their own, to be put in at `offset`. */
export function commentLines(text: string, offset: number, comments: readonly string[]): string {
  return comments.map((comment) => comment + lineEndOf(text) + indentAt(text, offset)).join('');
}

/** Removes the range but for its comments, and its line too if nothing else is on it. */
export function cut(text: string, [start, end]: Range, comments: readonly string[]): string {
  const kept = commentLines(text, start, comments);
  const edited = splice(text, [start, end], kept);
  const at = start + kept.length;
  const before = lineBefore(edited, at);
  const [after = '', lineEnd] = /^[ \t]*(\r?\n)?/.exec(edited.slice(at)) ?? [];
  const isBlank = before.trim() === '' && lineEnd !== undefined;
  return splice(
    edited,
    [isBlank ? at - before.length : at, at + (isBlank || !lineEnd ? after.length : 0)],
    '',
  );
}
