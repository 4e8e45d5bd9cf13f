import { describe, expect, test } from 'vitest';
import { jsonOf } from '../support/fixture.js';
import { FRONTS } from './fronts.js';
import { ACCEPT } from './modern-client.js';
import { eraServer } from './servers.js';

/** The old SSE transport has no modern form. */
const UPSTREAMS = [
  ['stdio', 'legacy'],
  ['stdio', 'modern'],
  ['http', 'legacy'],
  ['http', 'modern'],
  ['sse', 'legacy'],
];

const clients = FRONTS.flatMap((front) => front.eras.map((era) => [front.name, era, front]));

describe.each(clients)('%s, client of %s era', (_name, era, front) => {
  test.each(UPSTREAMS)(
    'a call, progress, a cancellation and a question reach %s, %s',
    async (transport, eras) => {
      const server = await eraServer(eras, { transport });
      const face = await front.open({ main: server.config }, era);

      expect(jsonOf(await face.call('echo', { text: 'añ🙂' }))).toMatchObject({
        era: eras,
        args: { text: 'añ🙂' },
      });
      expect(jsonOf(await face.call('ask'))).toEqual([[ACCEPT]]);

      const controller = new AbortController();
      const progress = [];
      const held = face.call(
        'hold',
        {},
        { signal: controller.signal, onProgress: (step) => progress.push(step) },
      );
      await expect.poll(() => progress).toMatchObject([{ progress: 1, total: 2 }]);
      controller.abort();
      await expect(held).rejects.toThrow();
      await expect.poll(server.aborted).toEqual(['tools/call']);

      const asked = server.received('tools/call').filter(({ params }) => params.name === 'ask');
      expect(asked).toHaveLength(eras === 'legacy' ? 1 : 2);
    },
  );

  test('includeTools and excludeTools hold for lists and calls', async () => {
    const settings = { includeTools: ['echo', 'count'], excludeTools: ['count'] };
    const server = await eraServer('dual', { transport: 'http', pageSize: 2, settings });
    const face = await front.open({ main: server.config }, era);

    for (const hidden of ['count', 'log']) await expect(face.call(hidden)).rejects.toThrow(/Unknown tool/);
    expect(await face.tools()).toEqual(['echo']);
    expect(jsonOf(await face.call('echo')).era).toBe(era === 'either' ? 'modern' : era);
    expect(server.received('tools/call')).toHaveLength(1);
  });
});
