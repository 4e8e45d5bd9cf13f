import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { expect, onTestFinished, test } from 'vitest';
import { member, merged } from '../merge/site.js';
import { runCli, startDaemon } from '../support/cli.js';
import { FIXTURE, scratch } from '../support/fixture.js';
import { gatewayWithFixture } from '../support/gateway.js';
import { listenOnLoopback } from '../support/oidc.js';
import { PARENT_ID, TRACE_ID, TRACEPARENT } from './harness.js';

const COMMAND = ['--', process.execPath, FIXTURE];

function registerSdk() {
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register({
    contextManager: null,
  });
  onTestFinished(() => {
    trace.disable();
    propagation.disable();
  });
  return () => exporter.getFinishedSpans().filter(({ name }) => name !== 'initialize');
}

test('promise 6: a span continues the traceparent in _meta, which reaches the server unchanged', async () => {
  const spans = registerSdk();
  const { connect, server } = await gatewayWithFixture({}, { traces: true });
  const client = await connect();
  const _meta = { traceparent: TRACEPARENT, tracestate: 'rojo=1', baggage: 'a=b' };
  const params = { name: 'sleep', arguments: { ms: 50 }, _meta };
  const before = Date.now();
  await client.post({ jsonrpc: '2.0', id: 'é', method: 'tools/call', params }).answer();

  expect(server.calls('sleep')[0].params).toEqual(params);
  const [span] = spans();
  expect(span).toMatchObject({
    name: 'tools/call sleep',
    kind: SpanKind.SERVER,
    status: { code: SpanStatusCode.UNSET },
  });
  expect(span.parentSpanContext).toMatchObject({ traceId: TRACE_ID, spanId: PARENT_ID, isRemote: true });
  expect(span.spanContext().traceState.serialize()).toBe('rojo=1');
  expect(span.attributes).toEqual({
    'mcp.method.name': 'tools/call',
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': 'sleep',
    'jsonrpc.request.id': 'é',
    'moorage.server': 'main',
    'moorage.client': `session ${client.sessionId.slice(0, 8)}`,
  });
  const ms = ([seconds, nanos]) => seconds * 1000 + nanos / 1e6;
  expect(ms(span.duration)).toBeGreaterThan(45);
  expect(ms(span.startTime)).toBeGreaterThan(before - 5);
  expect(ms(span.endTime)).toBeLessThan(Date.now() + 5);
});

test('errors are marked, without their messages', async () => {
  const spans = registerSdk();
  const client = await (await gatewayWithFixture({}, { traces: true })).connect();
  await client.call('fail', { message: 'private' }).catch(() => {});
  await client.call('raw', { pieces: ['{"jsonrpc":"2.0","id":$ID,"result":{"isError":true}}\n'] });
  await client.request('invented/method');
  await client.call('crash').catch(() => {});

  expect(spans().map(({ status }) => status)).toEqual(Array(4).fill({ code: SpanStatusCode.ERROR }));
  expect(spans().map(({ name, attributes }) => ({ name, ...attributes }))).toMatchObject([
    { 'error.type': '-32602', 'rpc.response.status_code': '-32602' },
    { 'error.type': 'tool_error' },
    { name: '_OTHER', 'mcp.method.name': 'invented/method' },
    { 'moorage.error.code': 'SERVER_EXITED' },
  ]);
});

test("a bad traceparent starts a new trace, and an unsampled one's call has no span", async () => {
  const spans = registerSdk();
  const client = await (await gatewayWithFixture({}, { traces: true })).connect();
  const bad = ['nonsense', 7, { a: 1 }, `00-${'0'.repeat(32)}-${PARENT_ID}-01`, 'x'.repeat(100_000)];
  for (const traceparent of [...bad, TRACEPARENT.replace(/01$/, '00')])
    expect(await client.request('tools/call', { name: 'echo', _meta: { traceparent } })).toHaveProperty(
      'result',
    );
  expect(spans().map((span) => span.parentSpanContext)).toEqual(bad.map(() => undefined));
});

test('a modern call through /mcp has one span', async () => {
  const spans = registerSdk();
  const { client } = await merged(
    'modern',
    { a: await member('a', 'legacy') },
    { mergeTimeout: '20s', traces: true },
  );
  await client.call('a__echo', {}, { _meta: { traceparent: TRACEPARENT } });
  expect(spans()).toMatchObject([
    {
      name: 'tools/call echo',
      parentSpanContext: { spanId: PARENT_ID },
      attributes: { 'moorage.server': 'a', 'mcp.protocol.version': '2026-07-28' },
    },
  ]);
});

test("moorage serve sends spans to a collector with the manual's file, the last ones at exit", async () => {
  const received = [];
  const collector = await listenOnLoopback(async (req, res) => {
    received.push(...(await json(req)).resourceSpans);
    res.end('{}');
  });
  const cwd = scratch();
  const manual = readFileSync(new URL('../../docs/observation.md', import.meta.url), 'utf8');
  writeFileSync(join(cwd, 'tracing.mjs'), /```js\n(\/\/ tracing\.mjs[^`]*)```/.exec(manual)[1]);
  symlinkSync(fileURLToPath(new URL('../../node_modules', import.meta.url)), join(cwd, 'node_modules'));
  const env = {
    NODE_OPTIONS: '--import ./tracing.mjs',
    OTEL_EXPORTER_OTLP_ENDPOINT: collector,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: undefined,
  };
  const daemon = await startDaemon(['--traces', ...COMMAND], { cwd, env });
  await (await daemon.connect('/mcp')).request('tools/call', {
    name: 'echo',
    _meta: { traceparent: TRACEPARENT },
  });
  daemon.child.kill('SIGTERM');

  expect(await daemon.exited).toMatchObject({ code: 0 });
  expect(received[0].resource.attributes).toContainEqual({
    key: 'service.name',
    value: { stringValue: 'moorage' },
  });
  expect(received.flatMap(({ scopeSpans }) => scopeSpans[0].spans)).toMatchObject([
    { name: 'initialize' },
    { name: 'tools/call echo', traceId: TRACE_ID, parentSpanId: PARENT_ID },
  ]);
});

test('--traces without an SDK is refused', async () => {
  const { code, stderr } = await runCli(['serve', '--port', '0', '--traces', ...COMMAND]);
  expect({ code, stderr }).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no OpenTelemetry SDK'),
  });
});
