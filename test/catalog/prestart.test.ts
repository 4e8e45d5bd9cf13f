import { expect, onTestFinished, test } from 'vitest';
import { resolveConfig } from '../../src/config/index.js';
import { request } from '../../src/message/build.js';
import { Handshake } from '../../src/routing/handshake.js';
import { NOBODY } from '../../src/routing/modern/routes.js';
import { Core } from '../../src/session/core.js';
import { FIXTURE, fixture, scratch } from '../support/fixture.js';
import { isAlive } from '../support/processes.js';

const HELLO = Handshake.own({}, false).message;
const TALKATIVE = { args: ['--import', 'data:text/javascript,console.error("booting")', FIXTURE] };

function setUp(settings = {}, ...flags) {
  const configOf = (more) =>
    resolveConfig({ mcpServers: { main: { ...fixture(settings, ...flags).config, ...more } } });
  const core = new Core(configOf({}), undefined, scratch());
  onTestFinished(() => core.close(0));
  let sessions = 0;
  function open() {
    const session = `${++sessions}`;
    const channel = core.servers.get('main').open({ session, label: session, audience: NOBODY });
    const heard = [];
    channel.prestart({ log: (line) => heard.push(line), ended: (error) => heard.push(error.code) });
    const ask = (message) =>
      new Promise((answer, fail) => channel.request(message, { ...NOBODY, answer, fail }));
    return { channel, heard, ask };
  }
  const connections = () => core.stats().servers.main.connections;
  return { open, connections, reload: () => core.reload(configOf({ idleTimeout: 1 })) };
}

test('the handshake uses the process that was started ahead, and its output and death are reported', async () => {
  const { open, connections } = setUp(TALKATIVE);
  const { heard, ask } = open();
  const [{ pid }] = connections();
  await expect.poll(() => heard).toEqual(['booting']);
  expect(connections()).toMatchObject([{ isBlank: true, leases: [{ kind: 'session' }] }]);
  await ask(HELLO);
  expect(connections()).toMatchObject([{ pid, isBlank: false, leases: [{ kind: 'session' }] }]);
  await expect(ask(request('tools/call', { name: 'crash' }))).rejects.toThrow('out of cheese');
  await expect.poll(() => heard).toEqual(['booting', 'out of cheese', 'SERVER_EXITED']);
});

test('a server that dies at start delivers its stderr, then the error', async () => {
  const { heard } = setUp({}, '--exit-at-start', 'no API key').open();
  await expect.poll(() => heard).toEqual(['no API key', 'START_FAILED']);
});

test.each(['close', 'suspend'])('promise 2: %s stops a process that had no handshake', async (end) => {
  const { open, connections } = setUp();
  const { channel, heard } = open();
  const [{ pid }] = connections();
  expect(isAlive(pid)).toBe(true);
  channel[end]();
  await expect.poll(connections).toEqual([]);
  expect({ alive: isAlive(pid), heard }).toEqual({ alive: false, heard: [] });
});

test('promise 3: a shared server is not started ahead, and its output is not passed on', async () => {
  const { open, connections } = setUp({ ...TALKATIVE, mode: 'shared' });
  const { heard, ask } = open();
  expect(connections()).toEqual([]);
  await ask(HELLO);
  await expect(ask(request('tools/call', { name: 'crash' }))).rejects.toThrow();
  expect(heard).toEqual([]);
});

test('at maxConnections it waits its turn, and so does a handshake that overtakes it', async () => {
  const { open, connections } = setUp({ maxConnections: 1 });
  const [first, second] = [open(), open()];
  const greeted = second.ask(HELLO);
  await first.ask(HELLO);
  expect(connections()).toHaveLength(1);
  first.channel.close();
  expect((await greeted).kind).toBe('result');
});

test('one that finds no place within acquireTimeout is told', async () => {
  const { open } = setUp({ maxConnections: 1, acquireTimeout: 10 });
  open();
  const { heard } = open();
  await expect.poll(() => heard).toEqual(['ACQUIRE_TIMEOUT']);
});

test('a reload retires it, and the handshake gets a process of the new definition', async () => {
  const { open, connections, reload } = setUp();
  const { heard, ask } = open();
  const [{ pid }] = connections();
  reload();
  await ask(HELLO);
  await expect.poll(() => isAlive(pid)).toBe(false);
  expect(heard).toEqual([]);
});

test('it takes a spare, with what that has logged', async () => {
  const { open, connections } = setUp({ ...TALKATIVE, warm: 1 });
  await expect.poll(connections).toHaveLength(1);
  const [{ pid }] = connections();
  const { heard, ask } = open();
  await ask(HELLO);
  expect(connections()[0]).toMatchObject({ pid, isBlank: false });
  await expect.poll(() => heard).toEqual(['booting']);
});
