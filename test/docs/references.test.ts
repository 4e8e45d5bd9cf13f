import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { loadConfig, resolveConfig } from '../../src/config/index.js';
import { oauthSchema } from '../../src/config/oauth.js';
import { size } from '../../src/config/quantities.js';
import { replicasSchema } from '../../src/config/replicas.js';
import { serverSchema } from '../../src/config/server.js';
import {
  DEFAULT_GATEWAY,
  DEFAULT_SETTINGS,
  moorageSchema,
  SETTING_KEYS,
  settingsSchema,
} from '../../src/config/settings.js';
import { teamShape } from '../../src/config/team-schema.js';
import { RPC_CODES } from '../../src/errors.js';
import { CLOSE_REASONS } from '../../src/events.js';
import { principalLimits, totalLimits } from '../../src/gateway/limits/defaults.js';
import { scratch } from '../support/fixture.js';
import { blocksOf, PAGES, rowsOf, spansIn } from './manual.js';

const SETTINGS = rowsOf('docs/configuration.md', 'Often needed', 'Sometimes needed', 'Rarely needed');
const GATEWAY = rowsOf('docs/configuration.md', 'The gateway');

const keysIn = (rows: string[][]) => rows.flatMap(([cell]) => spansIn(cell));
const keysOf = ({ shape }, ...except: string[]) => Object.keys(shape).filter((key) => !except.includes(key));

/** A cell of a default as it would stand in a config. Undefined for words such as "none". */
function defaultIn(cell: string) {
  const text = spansIn(cell)[0] ?? cell.replaceAll(',', '');
  if (/^(\d+|true|false)$/.test(text)) return JSON.parse(text);
  return cell.startsWith('`') ? text : undefined;
}

test.for([
  ['the settings', SETTINGS, SETTING_KEYS],
  ["the gateway's settings", GATEWAY, keysOf(moorageSchema, 'defaults')],
  [
    "a server's keys",
    rowsOf('docs/configuration.md', 'Servers'),
    // Only code sets the two that are left out, and only a file has `envFile`.
    [...keysOf(serverSchema, ...SETTING_KEYS, 'configFile', 'unavailable'), 'envFile'],
  ],
  ['the OAuth settings', rowsOf('docs/oauth.md', 'Settings'), [...keysOf(oauthSchema), 'privateKeyFile']],
  ['the OIDC settings', rowsOf('docs/team.md', 'Logins with OIDC'), keysOf(teamShape.oidc)],
  ["the replicas' settings", rowsOf('docs/replicas.md', 'Settings'), keysOf(replicasSchema)],
])('the manual lists exactly %s', ([, rows, keys]) => {
  expect(keysIn(rows).sort()).toEqual(keys.toSorted());
});

test.for([
  ['a server', SETTINGS, settingsSchema, DEFAULT_SETTINGS],
  ['the gateway', GATEWAY, moorageSchema, DEFAULT_GATEWAY],
])('the defaults of %s are those of the code', ([, rows, schema, defaults]) => {
  for (const [cell, stated] of rows) {
    const [key] = spansIn(cell);
    const value = defaultIn(stated);
    if (value === undefined) expect([undefined, Infinity, []], key).toContainEqual(defaults[key]);
    else expect(schema.parse({ [key]: value })[key], key).toEqual(defaults[key] ?? false);
  }
});

test('the default limits are those of the code', () => {
  const column = (index: number) =>
    Object.fromEntries(
      rowsOf('docs/team.md', 'Limits')
        .filter((row) => defaultIn(row[index]) !== undefined)
        .map((row) => [spansIn(row[0])[0], size.parse(defaultIn(row[index]))]),
    );
  expect([column(1), column(2)]).toEqual([principalLimits({}), totalLimits({})]);
});

test('the manual lists exactly the error codes, with their numbers', () => {
  const listed = rowsOf('docs/errors.md', 'Codes').map(([code, number]) => [
    spansIn(code)[0],
    Number(number),
  ]);
  expect(listed).toEqual(Object.entries(RPC_CODES));
});

test('the manual lists every reason for which a connection closes', () => {
  const listed = keysIn(rowsOf('docs/library.md', 'Events')).filter((key) => !key.includes('.'));
  expect(listed.sort()).toEqual(Object.keys(CLOSE_REASONS).sort());
});

/** The whole file that a JSON example is, or is a part of. Undefined for a log line or a result. */
function fileOf(example: string): string | undefined {
  if (example.startsWith('"moorage":'))
    return `{ "mcpServers": { "any": { "command": "node" } }, ${example} }`;
  const keys = Object.keys(parse(example));
  if (keys.includes('msg') || keys.includes('_meta')) return undefined;
  return keys.includes('mcpServers') ? example : `{ "mcpServers": { "entry": ${example} } }`;
}

const CONFIGS = PAGES.flatMap((page) => blocksOf(page, 'json', 'jsonc').map((text) => [page, fileOf(text)]));

test.for(CONFIGS.filter(([, text]) => text))('a config example of %s loads', ([, text]) => {
  const cwd = scratch();
  writeFileSync(join(cwd, 'mcp.json'), text.replace('"HASH"', `"${'0'.repeat(64)}"`));
  const env = Object.fromEntries([...text.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [name, 'value']));
  expect(resolveConfig(loadConfig(join(cwd, 'mcp.json'), { cwd, env })).unavailable).toEqual([]);
});
