import { stringify } from 'smol-toml';
import { type AST, getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';
import { cut, type Edit, lineEndOf, splice } from './splice.js';

type Statement = AST.TOMLTable | AST.TOMLKeyValue;

/** The headers and assignments that spell the value at `path`, in the file's order. */
function statementsOf(program: AST.TOMLProgram, path: readonly string[]): Statement[] {
  const isInside = (keys: readonly unknown[]): boolean => path.every((key, depth) => keys[depth] === key);
  const assignments = (body: AST.TOMLKeyValue[], table: readonly unknown[]): Statement[] =>
    body.filter(({ key }) => isInside([...table, ...getStaticTOMLValue(key)]));
  return program.body[0].body.flatMap((node) => {
    if (node.type === 'TOMLKeyValue') return assignments([node], []);
    return isInside(node.resolvedKey) ? [node] : assignments(node.body, node.resolvedKey);
  });
}

/** Changes one entry. Every comment stays, also those inside it. */
export function editToml(text: string, { section, name, entry }: Edit): string {
  const path = [...section, name];
  const program = parseTOML(text);
  const statements = statementsOf(program, path);
  const lineEnd = lineEndOf(text);
  const nested = path.reduceRight<unknown>((value, key) => ({ [key]: value }), entry);
  const table = entry && stringify(nested).trim().replaceAll('\n', lineEnd);
  // Anywhere but in place of another table, a header would capture the keys that follow it.
  const place = statements.find(({ type }) => type === 'TOMLTable');

  let edited = text;
  for (const statement of statements.toReversed()) {
    const [start, end] = statement.range;
    const comments = program.comments
      .filter(({ range }) => range[0] >= start && range[1] <= end)
      .map(({ range }) => text.slice(...range));
    edited =
      table && statement === place
        ? splice(edited, statement.range, [...comments, table].join(lineEnd))
        : cut(edited, statement.range, comments);
    edited = edited.slice(0, start) + withoutSecondBlankLine(edited, start);
  }
  return table && !place ? [edited.trimEnd(), '', table, ''].join(lineEnd).trimStart() : edited;
}

function withoutSecondBlankLine(text: string, offset: number): string {
  const rest = text.slice(offset);
  return /\n\r?\n$/.test(text.slice(0, offset)) ? rest.replace(/^\r?\n/, '') : rest;
}
