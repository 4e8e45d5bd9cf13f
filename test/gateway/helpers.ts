import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { jsonOf } from '../support/fixture.js';

export const UPDATED = 'notifications/resources/updated';
export const LOG = 'notifications/message';

/** Three processes: a wrapper that forwards no signals, a server that will not stop, and its child. */
export const STUBBORN_TREE = {
  command: 'sh',
  args: [
    '-c',
    '"$@"; :',
    'sh',
    process.execPath,
    fileURLToPath(new URL('stubborn-server.js', import.meta.url)),
  ],
};

export const range = (from: number, to: number) => Array.from({ length: to - from }, (_, n) => from + n);
export const inspect = async (client) => jsonOf(await client.call('inspect'));
export const failure = (code: string) => ({ data: { code } });

/** Has the server send numbered updates. They belong to no call, so they go to the main stream. */
export const emitUpdates = (client, count: number, bytes = 0) =>
  client.call('emit', { method: UPDATED, params: { uri: 'test://a' }, count, bytes });
export const subscribe = (client) => client.request('resources/subscribe', { uri: 'test://a' });
export const numbersIn = (stream) => stream.received(UPDATED).map(({ params }) => params.n);

/** The count in each drop notice on the stream. */
export const gapsIn = (stream): number[] =>
  stream
    .received(LOG)
    .filter(({ params }) => params.logger === 'moorage')
    .map(({ params }) => Number(/^(\d+) events? w\w+ dropped/.exec(params.data)?.[1]));

export async function questionOn(stream) {
  await expect.poll(() => stream.received('elicitation/create')).not.toEqual([]);
  return stream.received('elicitation/create')[0];
}

/** Waits for the stream's first event id, and drops it. Returns the id to resume from. */
export async function dropOnceResumable(stream): Promise<string> {
  await expect.poll(() => stream.lastEventId).toBeDefined();
  stream.drop();
  return stream.lastEventId;
}
