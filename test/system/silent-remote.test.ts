import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { poolAt, said, scripted } from '../remote/scripted.js';
import { textOf } from '../support/fixture.js';
import { gatewayFor } from '../support/gateway.js';

/** Longer than the 300 s after which Node's fetch and undici give up by default. */
const SILENCE_MS = 330_000;

const silences = {
  async beforeHeaders(_visit, answer) {
    await sleep(SILENCE_MS);
    answer();
  },
  async afterHeaders(visit) {
    visit.stream();
    await sleep(SILENCE_MS);
    await visit.event({ id: visit.message.id, result: said('done') });
    visit.response.end();
  },
};

test.runIf(process.env.MOORAGE_SLOW_TESTS)(
  'promise 1: a remote server sends nothing for 330 s, before or after its headers, and the result arrives',
  { timeout: SILENCE_MS + 60_000 },
  async () => {
    const calls = [];
    for (const era of ['legacy', 'modern']) {
      for (const silence of Object.values(silences)) {
        const { url } = await scripted({ 'tools/call': silence }, { era });
        const { connect } = await gatewayFor({ main: { url, oauth: false } });
        calls.push(poolAt(url).call(), (await connect()).call('work'));
      }
    }
    expect((await Promise.all(calls)).map(textOf)).toEqual(Array(8).fill('done'));
  },
);
