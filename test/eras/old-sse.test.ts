import { expect, onTestFinished, test } from 'vitest';
import { TOKEN } from '../support/gateway.js';
import { HttpClient, initialize } from '../support/http-client.js';
import { gatewayWith } from './modern-client.js';

test('promise 2: closing the stream ends the session and its process at once', async () => {
  const { gateway, living } = await gatewayWith('legacy');
  const closing = new AbortController();
  onTestFinished(() => closing.abort());
  const headers = { Authorization: `Bearer ${TOKEN}` };
  const { body } = await fetch(`${gateway.url}/sse/main`, { headers, signal: closing.signal });
  const { value } = await body.pipeThrough(new TextDecoderStream()).getReader().read();
  const [, path] = /^event: endpoint\ndata: (\/sse\/main\?sessionId=\S+)\n/.exec(value);
  const post = () => new HttpClient(gateway.url + path, TOKEN).post(initialize()).done;

  expect((await post()).status).toBe(202);
  await expect.poll(living).toHaveLength(1);
  closing.abort();
  await expect.poll(living).toEqual([]);
  expect((await post()).status).toBe(404);
});

test('a POST without a session gets 405, on which clients fall back to this transport', async () => {
  const { gateway } = await gatewayWith('legacy');
  expect((await new HttpClient(`${gateway.url}/sse/main`, TOKEN).post(initialize()).done).status).toBe(405);
});
