import { parse, TomlError } from 'smol-toml';
import type { KeyPath } from '../problem.js';
import { type Document, fileError, pastingAdvice } from './document.js';

export function parseToml(text: string, file: string): Document {
  try {
    return { value: parse(text, { integersAsBigInt: 'asNeeded' }), lineOf: (path) => lineOf(text, path) };
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the parser's message quotes the file, secrets included; so it is not kept as a cause either.
    const [summary = ''] = error.message.split('\n');
    const rest = text.split('\n')[error.line - 1]?.slice(error.column - 1) ?? '';
    const advice = pastingAdvice(rest) ?? syntaxAdvice(summary, rest);
    throw fileError(`${file}:${error.line}:${error.column}`, `${summary}.${advice ? ` ${advice}` : ''}`);
  }
}

function syntaxAdvice(summary: string, rest: string): string | undefined {
  if (/^\r./s.test(rest)) return 'Lines end in CR alone. Save the file with LF or CRLF.';
  return summary.includes('escape') ? "Put a Windows path in 'single quotes'." : undefined;
}

const KEY = /[\w-]+|"(?:[^"\\]|\\.)*"|'[^']*'/g;
const DOTTED_KEY = `(?:${KEY.source})(?:\\s*\\.\\s*(?:${KEY.source}))*`;
const HEADER = new RegExp(`^\\s*\\[+\\s*(${DOTTED_KEY})\\s*\\]+\\s*(?:#.*)?$`);
const ASSIGNMENT = new RegExp(`^\\s*(${DOTTED_KEY})\\s*=`);

/** The parser keeps no positions, so this finds the first line that spells the most of the path. */
function lineOf(text: string, path: KeyPath): number {
  let best = { line: 1, depth: 0 };
  let section: string[] = [];
  for (const [index, line] of text.split(/\r?\n/).entries()) {
    const header = HEADER.exec(line)?.[1];
    if (header) section = splitKey(header);
    const keys = [...section, ...splitKey(ASSIGNMENT.exec(line)?.[1] ?? '')];
    const mismatch = path.findIndex((key, depth) => key !== keys[depth]);
    const depth = mismatch === -1 ? path.length : mismatch;
    if (depth > best.depth) best = { line: index + 1, depth };
  }
  return best.line;
}

function splitKey(dotted: string): string[] {
  return (dotted.match(KEY) ?? []).map((key) => key.replace(/^(["'])(.*)\1$/, '$2'));
}
