import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { formatPath, type KeyPath } from '../problem.js';
import { type Document, fileError, pastingAdvice } from './document.js';
import { SECTION_KEYS } from './sections.js';
import { isCommentKey } from './typos.js';

const BACKSLASH = 'A backslash starts an escape. In a Windows path, write \\\\ or /.';

const ADVICE: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: 'Unexpected text. Put keys and text in straight double quotes, and use plain spaces.',
  InvalidNumberFormat: 'This is not a number. Put text in double quotes.',
  PropertyNameExpected: 'Expected a key in double quotes.',
  ValueExpected: 'Expected a value.',
  ColonExpected: 'Expected ":" after the key.',
  CommaExpected: 'A comma is missing before this.',
  CloseBraceExpected: 'A closing "}" is missing.',
  CloseBracketExpected: 'A closing "]" is missing.',
  EndOfFileExpected: 'There is text after the end. The whole file must be inside one pair of { }.',
  UnexpectedEndOfComment: 'A comment is missing its closing "*/".',
  UnexpectedEndOfString: 'Text is missing its closing quote on this line.',
  InvalidCharacter: 'Text holds a tab or another control character. Write it as an escape, such as \\t.',
  InvalidEscapeCharacter: BACKSLASH,
  InvalidUnicode: BACKSLASH,
};

/** Parses JSON, allowing comments and trailing commas. */
export function parseJson(text: string, file: string): Document {
  const linesBefore = (offset: number): string[] => text.slice(0, offset).split(/\r\n?|\n/);
  const lineAt = (offset: number): number => linesBefore(offset).length;

  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) {
    const column = (linesBefore(error.offset).at(-1) ?? '').length + 1;
    const advice =
      pastingAdvice(text.slice(error.offset)) ??
      ADVICE[printParseErrorCode(error.error)] ??
      'Unexpected text.';
    throw fileError(`${file}:${lineAt(error.offset)}:${column}`, `Invalid JSON. ${advice}`);
  }
  if (!root) return { value: {}, lineOf: () => 1 };

  const repeat = findRepeatedKey(root, []);
  if (repeat) {
    throw fileError(
      `${file}:${lineAt(repeat.second.offset)}`,
      `${formatPath(repeat.path)} is already defined on line ${lineAt(repeat.first.offset)}. Rename or remove one.`,
    );
  }
  return { value: getNodeValue(root), lineOf: (path) => lineAt(offsetOf(root, path)) };
}

interface Member {
  readonly key: string | number;
  readonly offset: number;
  readonly value: Node;
}

function membersOf(node: Node): Member[] {
  return (node.children ?? []).map((child, index) => {
    const [key, value] = child.type === 'property' ? (child.children ?? []) : [];
    return { key: key?.value ?? index, offset: child.offset, value: value ?? child };
  });
}

function offsetOf(root: Node, path: KeyPath): number {
  let found = { offset: root.offset, value: root };
  for (const key of path) {
    const member = membersOf(found.value).find((candidate) => candidate.key === key);
    if (!member) break;
    found = member;
  }
  return found.offset;
}

const OUR_SECTIONS = new Set<unknown>([...SECTION_KEYS, 'moorage']);

/** JSON lets the last of two equal keys win in silence. That is refused wherever Moorage reads. */
function findRepeatedKey(
  node: Node,
  parent: KeyPath,
): { path: KeyPath; first: Member; second: Member } | undefined {
  const seen = new Map<Member['key'], Member>();
  for (const member of membersOf(node)) {
    const path = [...parent, member.key];
    const first = seen.get(member.key);
    const isComment = member.value.type === 'string' && isCommentKey(String(member.key));
    if (first && !isComment && path.some((key) => OUR_SECTIONS.has(key)))
      return { path, first, second: member };
    seen.set(member.key, member);
    const nested = findRepeatedKey(member.value, path);
    if (nested) return nested;
  }
  return undefined;
}
