import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { TOKEN } from '../support/gateway.js';

export const TRACE_ID = '0af7651916cd43dd8448eb211c80319c';
export const PARENT_ID = '00f067aa0ba902b7';
export const TRACEPARENT = `00-${TRACE_ID}-${PARENT_ID}-01`;

export async function get(url: string, token = TOKEN) {
  const response = await fetch(url, { headers: { Authorization: `Bearer ${token}` } });
  return { status: response.status, text: await response.text() };
}

export const parseLines = (text: string) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

export const linesOf = (file: string) => parseLines(readFileSync(file, 'utf8'));

/** One scrape. `sum` adds up the samples of a `moorage_` metric that have the given labels. */
export async function scrape({ url }, token?: string) {
  const { status, text } = await get(`${url}/metrics`, token);
  expect(status).toBe(200);
  const samples = [...text.matchAll(/^moorage_(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(
    ([, name, labels = '', value]) => ({
      name,
      labels: Object.fromEntries(
        [...labels.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map((pair) => pair.slice(1)),
      ),
      value: Number(value),
    }),
  );
  const sum = (metric: string, wanted = {}) =>
    samples
      .filter(
        ({ name, labels }) =>
          name === metric && Object.keys(wanted).every((key) => labels[key] === wanted[key]),
      )
      .reduce((total, { value }) => total + value, 0);
  return { text, samples, sum };
}

/** Sends `count` requests, in batches of 200. */
export async function flood(client, count: number, method: string) {
  for (let sent = 0; sent < count; sent += 200) {
    const batch = Array.from({ length: 200 }, (_, id) => ({ jsonrpc: '2.0', id, method }));
    expect((await client.post(batch).done).status).toBe(200);
  }
}
