import { expect, test } from 'vitest';
import { program } from '../../src/cli/program.js';
import { blocksOf, PAGES, rowsOf, sourceOf, spansIn, tokensOf } from './manual.js';

/** `moorage` where a shell takes it as a command, and its words up to where that command or its options end. */
const INVOCATION = /(?:^|\$ |&& |\$\(|npx |env |' )moorage (.+?)(?= -- | [#&|]|\)|$)/gm;

function linesOf(page: string): string[] {
  const texts = [...blocksOf(page, 'sh', 'ini', ''), ...tokensOf(page, 'codespan').map(({ text }) => text)];
  const inShell = texts.flatMap((text) => [...text.matchAll(INVOCATION)].map(([, words]) => words));
  const inLists = blocksOf(page, 'json', 'dockerfile').flatMap((text) =>
    [...text.matchAll(/"moorage", (?:"args": \[)?(".*?")\]/g)].map(([, list]) =>
      JSON.parse(`[${list}]`).join(' '),
    ),
  );
  return [...inShell, ...inLists];
}

function commandOf(words: string[], parent = program) {
  const command = parent.commands.find((each) => each.name() === words[0]);
  return command ? commandOf(words.slice(1), command) : { command: parent, words };
}

const optionsOf = (command) => command.createHelp().visibleOptions(command);

function mistakesIn(line: string): string[] {
  const { command, words } = commandOf(line.replace(/[[\]]/g, '').split(/ +/));
  if (command === program && /^[a-z]/.test(words[0])) return [`${line}: no command ${words[0]}`];
  return words.flatMap((word, index) => {
    if (!/^--?[a-z]/.test(word)) return [];
    const option = optionsOf(command).find(({ long, short }) => word === long || word === short);
    if (!option) return [`${line}: no option ${word}`];
    const value = words[index + 1];
    return value && option.argChoices?.includes(value) === false ? [`${line}: no choice ${value}`] : [];
  });
}

test('a wrong command, option or choice is noticed', () => {
  expect(['start', 'token new ci --all', 'serve --mode alone'].flatMap(mistakesIn)).toHaveLength(3);
});

test('every `moorage` line uses real commands and options', () => {
  const lines = PAGES.flatMap(linesOf);
  expect(lines.length).toBeGreaterThan(50);
  expect(lines.flatMap(mistakesIn)).toEqual([]);
});

test.for([
  ['serve', 'docs/gateway.md', 0, ['The gateway']],
  ['init', 'docs/init.md', 0, ['`moorage init`']],
  ['login', 'docs/oauth.md', 0, ['The command']],
  [
    'serve',
    'docs/migrating.md',
    1,
    ['Moving from supergateway or mcp-proxy', 'supergateway 4.0', 'mcp-proxy 6.11'],
  ],
])('%s has the options in the tables of %s', ([name, page, column, headings]) => {
  const options = rowsOf(page, ...headings)
    .flatMap((row) => spansIn(row[column]))
    .filter((span) => /^--?[a-z]/.test(span));
  expect(options).not.toEqual([]);
  expect(options.flatMap((option) => mistakesIn(`${name} ${option}`))).toEqual([]);
});

test('the reference has every command, and each option is there or on the page that it links to', () => {
  const entries = rowsOf('docs/commands.md', 'Commands').flatMap(([usages, meaning]) =>
    spansIn(usages).map((usage) => ({ usage, meaning, ...commandOf(usage.split(' ')) })),
  );
  expect(entries.flatMap(({ usage }) => mistakesIn(usage))).toEqual([]);
  const all = program.commands.flatMap((command) => [command, ...command.commands]);
  const namesOf = (commands) => commands.map((command) => command.name()).sort();
  expect(namesOf(entries.map(({ command }) => command))).toEqual(namesOf(all));

  const missing = entries.flatMap(({ usage, meaning, command }) => {
    const linked = /\((\w+\.md)/.exec(meaning)?.[1];
    const text = sourceOf('docs/commands.md') + (linked ? sourceOf(`docs/${linked}`) : '');
    const isNamed = ({ long }) => new RegExp(`${long}(?![\\w-])`).test(text);
    return optionsOf(command).flatMap((option) => (isNamed(option) ? [] : [`${usage}: ${option.long}`]));
  });
  expect(missing).toEqual([]);
});

test("no page would make npm fetch a stranger's package named moorage", () => {
  const fetches = (page: string) => /(npx|npm install|npm i)( -\S+)* moorage[\s@`]/.test(sourceOf(page));
  // The README names it for a project that has Moorage installed, which test/system/install.test.ts tries offline.
  expect(PAGES.filter(fetches)).toEqual(['README.md']);
});
