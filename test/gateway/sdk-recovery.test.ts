import { describe, expect, test } from 'vitest';
import { textOf } from '../support/fixture.js';
import { gatewayWithFixture, TOKEN } from '../support/gateway.js';
import { SDKS } from '../support/sdk-clients.js';
import { startProxy } from '../support/tcp-proxy.js';
import { range } from './helpers.js';

/** The SDKs' own two tries, sooner. */
const reconnectionOptions = {
  maxRetries: 2,
  initialReconnectionDelay: 20,
  maxReconnectionDelay: 20,
  reconnectionDelayGrowFactor: 1,
};

describe.each(SDKS)('SDK $name', (sdk) => {
  async function behindProxy(settings?: object) {
    const started = await gatewayWithFixture(settings);
    const proxy = await startProxy(started.gateway.urlOf('main'));
    const transport = sdk.http(proxy.url, TOKEN, { reconnectionOptions });
    return { ...started, ...(await sdk.connect(transport)), proxy, transport };
  }

  test('away for longer than the grace, gets one STATE_LOST and then works', async () => {
    const { call, proxy, living, heard, errors } = await behindProxy({ detachGrace: 500 });
    const changed = 'notifications/tools/list_changed';
    await call('emit', { method: changed });
    await expect.poll(() => heard(changed)).toHaveLength(1);
    await call('count');
    proxy.goDown();
    await expect.poll(living).toEqual([]);
    await expect.poll(() => errors.join()).toContain('Maximum reconnection attempts');
    proxy.comeBack();
    await expect(call('count')).rejects.toThrow('STATE_LOST');
    expect(textOf(await call('count'))).toBe('1');
  });

  test('promise 4: resumes a call whose stream is cut', async () => {
    const { call, proxy, server } = await behindProxy();
    const steps: number[] = [];
    const onprogress = ({ progress }) => steps.push(progress) === 2 && proxy.cut();
    expect(textOf(await call('progress', { steps: 8, ms: 60 }, { onprogress }))).toBe('done');
    // An SDK client drops the steps that arrive together with the result.
    expect(steps).toEqual(range(1, Math.max(2, steps.length) + 1));
    expect(server.calls('progress')).toHaveLength(1);
  });

  test('cancels upstream and ends its session, with no error on the way', async () => {
    const { call, server, transport, errors, living } = await behindProxy();
    const abort = new AbortController();
    const options = { signal: abort.signal, onprogress: () => abort.abort('Enough') };
    await expect(call('progress', { steps: 2, ms: 20_000 }, options)).rejects.toThrow('Enough');
    await expect
      .poll(() => server.received().map(({ method }) => method))
      .toContain('notifications/cancelled');
    await call('sleep', { ms: 100 });
    expect(errors).toEqual([]);
    await transport.terminateSession();
    await expect.poll(living).toEqual([]);
  });
});
