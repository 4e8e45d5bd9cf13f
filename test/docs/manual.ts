import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { marked } from 'marked';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

export const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync(join(CHECKOUT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

export const sourceOf = (page: string) => readFileSync(join(CHECKOUT, page), 'utf8');

const parsed = new Map(PAGES.map((page) => [page, marked.lexer(sourceOf(page))]));

/** The page's Markdown tokens of these types, at any depth. */
export function tokensOf(page: string, ...types: string[]) {
  const found = [];
  marked.walkTokens(parsed.get(page), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** The text of the page's code blocks in these languages. */
export function blocksOf(page: string, ...languages: string[]): string[] {
  return tokensOf(page, 'code')
    .filter(({ lang }) => languages.includes(lang))
    .map(({ text }) => text);
}

/** The rows of the tables that stand right under these headings, as the Markdown of their cells. */
export function rowsOf(page: string, ...headings: string[]): string[][] {
  let isWanted = false;
  return tokensOf(page, 'heading', 'table').flatMap((token) => {
    if (token.type === 'heading') isWanted = headings.includes(token.text);
    return token.type === 'table' && isWanted ? token.rows.map((row) => row.map(({ text }) => text)) : [];
  });
}

export const spansIn = (markdown: string) => [...markdown.matchAll(/`([^`]+)`/g)].map(([, text]) => text);
