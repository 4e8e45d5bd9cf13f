import { expect, test } from 'vitest';
import { startSite } from '../oauth/site.js';
import { gatewayFor } from '../support/gateway.js';
import { authorize } from '../support/oidc.js';
import { answerOn, apiOf, eventOn } from './api.js';

const PAGE = 'http://localhost:5173';
const visit = (url: string) => fetch(url, { redirect: 'manual' });

async function challenged() {
  const site = await startSite();
  const { gateway } = await gatewayFor({ main: { url: site.url } });
  const api = apiOf(gateway);
  const session = await api.connect();
  const stream = await session.listen();
  await session.initialize();
  const challenge = await eventOn(stream, 'auth_challenge');
  const returnTo = (url: string) =>
    api.post('login', { state: challenge.state, returnTo: url }, { Origin: PAGE });
  return { gateway, api, session, stream, challenge, returnTo };
}

test('a login returns through the gateway to the page, once, and the waiting request goes on', async () => {
  const { gateway, session, stream, challenge, returnTo } = await challenged();
  expect(challenge.server).toBe('main');
  expect((await returnTo(`${PAGE}/app?tab=2#tools`)).status).toBe(200);
  const callback = await authorize(challenge.url);
  expect(callback).toContain(`${gateway.url}/oauth/callback?`);
  const { status, headers } = await visit(callback);
  expect([status, headers.get('location')]).toEqual([303, `${PAGE}/app?tab=2#tools`]);
  expect((await answerOn(stream, await session.call('read'))).result.content[0].text).toBe('user-1');
  expect((await visit(callback)).status).toBe(404);
  expect(new Set(stream.messages.map(({ type }) => type))).toEqual(new Set(['auth_challenge', 'message']));
});

test('the callback is no open redirect', async () => {
  const { gateway, challenge, returnTo } = await challenged();
  const elsewhere = 'https://other.example.com/';
  for (const url of [
    elsewhere,
    `${PAGE}@other.example.com/`,
    `${PAGE}0/`,
    '//other.example.com',
    'javascript:1',
    `blob:${PAGE}/a`,
  ])
    expect((await returnTo(url)).status).toBe(400);
  const query = `returnTo=${elsewhere}&redirect_uri=${elsewhere}`;
  const unknown = await visit(`${gateway.url}/oauth/callback?state=other&code=a&${query}`);
  const known = await visit(`${await authorize(challenge.url)}&${query}`);
  expect([unknown, known].map(({ status, headers }) => [status, headers.get('location')])).toEqual([
    [404, null],
    [200, null],
  ]);
});

test('a login that outlasts its session still counts', async () => {
  const { api, session, challenge, returnTo } = await challenged();
  await returnTo(`${PAGE}/`);
  await session.disconnect();
  expect((await visit(await authorize(challenge.url))).status).toBe(303);
  const next = await api.open();
  expect(await answerOn(next.stream, await next.session.call('read'))).toHaveProperty('result');
});

test('a person who declines is sent back too, and the session says why', async () => {
  const { stream, challenge, returnTo } = await challenged();
  await returnTo(`${PAGE}/`);
  expect((await visit(await authorize(challenge.url, { declines: true }))).status).toBe(303);
  expect(await eventOn(stream, 'transport_error')).toMatchObject({
    code: 'LOGIN_FAILED',
    message: expect.stringContaining('access_denied'),
  });
});

test('a shared stream says whether a login is still open', async () => {
  const { api, session, challenge } = await challenged();
  const stream = await api.events(`sessions=${session.id}:0.1`);
  expect(await eventOn(stream, 'attached')).toEqual({ challenge });
  await visit(await authorize(challenge.url));
  await eventOn(stream, 'auth_settled');
  expect(await eventOn(await api.events(`sessions=${session.id}:0.1`), 'attached')).toEqual({});
});
