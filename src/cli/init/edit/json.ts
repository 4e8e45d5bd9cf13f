// The parser's own `modify` deletes the comments around a member that it removes.
import { findNodeAtLocation, type Node, parseTree, visit } from 'jsonc-parser';
import { commentLines, cut, type Edit, indentAt, lineEndOf, type Range, splice } from './splice.js';

const rangeOf = ({ offset, length }: Node): Range => [offset, offset + length];

function commentsIn(source: string): string[] {
  const comments: string[] = [];
  visit(source, { onComment: (offset, length) => void comments.push(source.slice(offset, offset + length)) });
  return comments;
}

/** The comma that follows a member, past any comments. */
function commaAfter(text: string, member: Node | undefined): Range | undefined {
  if (!member) return undefined;
  const [, end] = rangeOf(member);
  const gap = /^(?:\s|\/\/.*|\/\*[\s\S]*?\*\/)*/.exec(text.slice(end))?.[0].length ?? 0;
  return text[end + gap] === ',' ? [end + gap, end + gap + 1] : undefined;
}

function render(text: string, { name, entry }: Edit, indent: string): string {
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const member = `${JSON.stringify(name)}: ${JSON.stringify(entry, null, step)}`;
  return member.replaceAll('\n', lineEndOf(text) + indent);
}

/** At the top, where no neighbour needs a comma or loses its comment. */
function add(text: string, section: Node, edit: Edit): string {
  const [first] = section.children ?? [];
  const outer = indentAt(text, section.offset);
  const inner = first ? indentAt(text, first.offset) : outer;
  const indent = inner === outer ? outer + (outer || '  ') : inner;
  const start = section.offset + 1;
  const at = start + (/^[ \t]*\/\/.*/.exec(text.slice(start))?.[0].length ?? 0);
  return splice(
    text,
    [at, at],
    `${lineEndOf(text)}${indent}${render(text, edit, indent)}${first ? ',' : ''}`,
  );
}

/** Changes one entry. Every comment stays, also those inside it. */
export function editJson(text: string, edit: Edit): string {
  const section = findNodeAtLocation(parseTree(text) as Node, [...edit.section]);
  if (section?.type !== 'object') return text;
  const members = section.children ?? [];
  const index = members.findIndex(({ children }) => children?.[0]?.value === edit.name);
  const member = members[index];
  if (!member) return edit.entry ? add(text, section, edit) : text;

  const range = rangeOf(member);
  const comments = commentsIn(`{${text.slice(...range)}}`);
  if (edit.entry) {
    const rendered = render(text, edit, indentAt(text, member.offset));
    return splice(text, range, commentLines(text, member.offset, comments) + rendered);
  }
  const own = commaAfter(text, member);
  if (own) return cut(splice(text, own, ''), range, comments);
  const previous = commaAfter(text, members[index - 1]);
  const without = cut(text, range, comments);
  return previous ? splice(without, previous, '') : without;
}
