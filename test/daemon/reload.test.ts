import { expect, test } from 'vitest';
import { startDaemon } from '../support/cli.js';
import { fixture, jsonOf } from '../support/fixture.js';
import { TOKEN } from '../support/gateway.js';
import { isAlive } from '../support/processes.js';
import { SDKS } from '../support/sdk-clients.js';
import { project, user, write } from './harness.js';

const FRONTS = {
  connect: (me, place) => me.editor(place),
  serve: async (me, { file }) => {
    const { url } = await startDaemon(['--config', file], { env: me.env });
    return SDKS[1].connect(SDKS[1].http(`${url}/mcp`, TOKEN));
  },
};

test.each(Object.keys(FRONTS))(
  'promise 1: a saved file retires only what changed, and a broken one nothing (%s)',
  async (front) => {
    const me = user();
    const [kept, changed] = [fixture(), fixture({ onStateLoss: 'continue' })];
    const version = (VERSION) => ({
      mcpServers: {
        kept: kept.config,
        changed: { ...changed.config, env: { ...changed.config.env, VERSION } },
      },
    });
    const place = project(version('1').mcpServers);
    const { call, heard } = await FRONTS[front](me, place);
    const inspect = async (server) => jsonOf(await call(`${server}__inspect`));
    const before = { kept: await inspect('kept'), changed: await inspect('changed') };
    const running = call('changed__sleep', { ms: 1500 });
    await expect.poll(() => changed.calls('sleep')).toHaveLength(1);

    write(place.file, version('2'));
    await expect.poll(() => heard('notifications/tools/list_changed')).not.toEqual([]);
    expect((await inspect('changed')).env.VERSION).toBe('2');
    expect(jsonOf(await running).pid).toBe(before.changed.pid);
    await expect.poll(() => isAlive(before.changed.pid)).toBe(false);

    write(place.file, '{\n"mcpServers": {\n');
    const refused = await me.run(['reload']);
    expect(refused).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/old config stays.*servers\.json:\d/),
    });
    expect((await inspect('changed')).env.VERSION).toBe('2');
    expect((await inspect('kept')).pid).toBe(before.kept.pid);
  },
  60_000,
);

test('SIGHUP reloads, also what the file only refers to', async () => {
  const { cwd, file } = project({ main: fixture({ envFile: 'vars.env', onStateLoss: 'continue' }).config });
  write(`${cwd}/vars.env`, 'VERSION=1');
  const daemon = await startDaemon(['--config', file], { cwd });
  const client = await daemon.connect();
  expect(jsonOf(await client.call('inspect')).env.VERSION).toBe('1');
  write(`${cwd}/vars.env`, 'VERSION=2');
  daemon.child.kill('SIGHUP');
  await expect
    .poll(daemon.logs)
    .toContainEqual(expect.objectContaining({ msg: 'config.reloaded', changed: ['main'] }));
  expect(jsonOf(await client.call('inspect')).env.VERSION).toBe('2');
});

test.each(Object.keys(FRONTS))('a file that the config includes is watched too (%s)', async (front) => {
  const included = project({ first: fixture().config });
  const file = write(`${included.cwd}/all.json`, {
    moorageFormat: 1,
    include: ['servers.json'],
    mcpServers: {},
  });
  const { request } = await FRONTS[front](user(), { ...included, file });
  write(included.file, { mcpServers: { second: fixture().config } });
  await expect.poll(async () => (await request('tools/list')).tools[0]?.name).toMatch(/^second__/);
});

test('serve skips an entry whose URL is its own, also on a reload', async () => {
  const { env, api, run } = user();
  const place = project({ main: fixture().config });
  const { url } = await startDaemon(['--config', place.file], { env });
  write(place.file, { mcpServers: { main: fixture().config, moorage: { url: `${url}/mcp` } } });
  await run(['reload']);
  expect((await api('/status')).servers.map(({ name }) => name)).toEqual(['main']);
});
