import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { get } from 'node:http';
import { createInterface } from 'node:readline';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Outbox } from '../../src/session/outbox.js';
import { browserGateway, dataIn } from '../browser/api.js';
import { project, user } from '../daemon/harness.js';
import { MAIN } from '../support/cli.js';
import { fixture } from '../support/fixture.js';
import { gatewayWithFixture, TOKEN } from '../support/gateway.js';
import { HttpClient, initialize, rpc } from '../support/http-client.js';
import { failure, range } from './helpers.js';

const MIB = 1024 * 1024;
const CAPS = { maxQueuedEvents: 5 };
/** Its answer is as large as it is, so a few fill the socket. */
const bulkyPing = (n: number) => rpc(`${n} ${'x'.repeat(100_000)}`, 'ping');

/** Sends until `isFull`, then reads: every request that was taken has its answer or an error. */
async function overrun({ send, isFull, readOn, answers }) {
  let taken = 0;
  const sendOne = async () => {
    if (await send(bulkyPing(taken))) taken++;
  };
  await expect.poll(() => sendOne().then(isFull), { interval: 10 }).toBe(true);
  readOn();
  const pongs = () => answers().filter(({ id }) => typeof id === 'string');
  await expect.poll(() => pongs().length).toBe(taken);
  expect(pongs().map(({ id }) => Number.parseInt(id, 10))).toEqual(range(0, taken));
  expect(pongs().find(({ error }) => error).error).toMatchObject(failure('MESSAGE_DROPPED'));
  await send(rpc(-1, 'ping'));
  await expect.poll(() => answers().at(-1)).toMatchObject({ id: -1, result: {} });
}

function overHttp(post) {
  let status = 0;
  const send = async (message) => {
    ({ status } = await post(message));
    return status === 202;
  };
  return { send, isFull: () => status === 429 };
}

function jsonLines(input, prefix = '') {
  const messages = [];
  const readOn = () =>
    createInterface({ input })
      .on('error', () => {})
      .on('line', (line) => {
        if (line.startsWith(`${prefix}{`)) messages.push(JSON.parse(line.slice(prefix.length)));
      });
  return { readOn, answers: () => messages };
}

describe('promise 5: a client that keeps sending and does not read is stopped, and loses no request', () => {
  test('over the old SSE transport', async () => {
    const { gateway } = await gatewayWithFixture(CAPS);
    const request = get(`${gateway.url}/sse/main`, { headers: { Authorization: `Bearer ${TOKEN}` } });
    onTestFinished(() => void request.destroy());
    const [stream] = await once(request, 'response');
    await once(stream, 'readable');
    const client = new HttpClient(gateway.url + /data: (\S+)/.exec(stream.read())[1], TOKEN);
    await client.post(initialize()).done;
    await overrun({ ...overHttp((message) => client.post(message).done), ...jsonLines(stream, 'data: ') });
  });

  test('from a page', async () => {
    const { session, stream } = await (await browserGateway(CAPS)).open();
    stream.stopReading();
    await overrun({
      ...overHttp(session.send),
      readOn: () => stream.readOn(),
      answers: () => dataIn(stream, 'message'),
    });
  });

  test('through moorage connect', async () => {
    const { file } = project({ main: fixture(CAPS).config });
    const env = { ...process.env, ...user().env };
    const child = spawn(process.execPath, [MAIN, 'connect', 'main', '--config', file], { env });
    onTestFinished(() => void child.kill());
    const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`) || true;
    send(initialize());
    await once(child.stdout, 'readable');
    const since = performance.now();
    // Before the stall shows, a busy machine could fill the pipe as well.
    const isFull = () => performance.now() - since > 5000 && child.stdin.writableLength > 4 * MIB;
    await overrun({ send, isFull, ...jsonLines(child.stdout) });
  });
});

test('promise 5: answers that holding the server back does not stop are bounded for a slow reader too', () => {
  const limits = { maxQueuedEvents: 1000, maxQueuedBytes: MIB, maxMessageBytes: MIB, detachGrace: 1000 };
  const outbox = new Outbox(() => limits, { attach() {}, detach() {} }, { throttle: () => true });
  onTestFinished(() => outbox.close());
  outbox.main.attach({ resumable: false, write: () => false, end() {} });
  for (const id of range(0, 100)) outbox.respond(`${id}`, 'x'.repeat(MIB));
  expect(outbox.backlog.bytes).toBeLessThan(20 * MIB);
});

test('promise 1: a client that is not reading when its session ends still gets its answers, and the size of its gap', () => {
  const limits = { maxQueuedEvents: 100, maxQueuedBytes: MIB, maxMessageBytes: MIB, detachGrace: 1000 };
  const nothing = () => {};
  const outbox = new Outbox(
    () => limits,
    { attach: nothing, detach: nothing },
    { throttle: nothing, reportedGap: nothing },
  );
  const written = [];
  outbox.main.attach({ resumable: false, write: (bytes) => written.push(bytes) < 0, end: nothing });
  for (const n of range(0, 3)) outbox.main.notify(`notification ${n}`);
  outbox.respond('1', 'answer');
  outbox.main.stall();
  outbox.close();
  expect(written).toEqual(['notification 0', expect.stringContaining('2 events were dropped'), 'answer']);
});
