// Writes dist/config.schema.json. A key's description is its comment in the public types.
import { readFileSync, writeFileSync } from 'node:fs';
import { configJsonSchema } from '../dist/config/json-schema.js';

const inDist = (path) => new URL(`../dist/${path}`, import.meta.url);
const COMMENTED_KEY = /\/\*\* (.+) \*\/\s+(?:readonly )?(\w+)\??:/g;

const read = (path) => readFileSync(inDist(path), 'utf8');
const [oauth] = /interface OAuthSettings \{.*?\n\}/s.exec(read('config/types.d.ts'));
const [team] = /interface TeamSettings<.*?\n\}/s.exec(read('config/team.d.ts'));
const comments = [...(oauth + team + read('config/config.d.ts')).matchAll(COMMENTED_KEY)].map(
  ([, comment, key]) => [key, comment],
);
writeFileSync(
  inDist('config.schema.json'),
  `${JSON.stringify(configJsonSchema(new Map(comments)), null, 2)}\n`,
);
