import { createRequire } from 'node:module';
import type * as OpenTelemetry from '@opentelemetry/api';
import { type ErrorCode, MoorageError, RPC_CODES } from '../../errors.js';
import { type CallEvent, guarded } from '../../events.js';
import { type Bytes, decodeJson } from '../../message/bytes.js';
import { META } from '../../message/era.js';
import { VERSION } from '../../version.js';
import { clipped, KNOWN_METHODS, metaText, nameOf, outcomeOf, rpcCodeOf, uriOf } from './call-facts.js';

const PROPAGATED_KEYS = ['traceparent', 'tracestate', 'baggage'];
const FROM_META: OpenTelemetry.TextMapGetter<CallEvent> = { keys: () => PROPAGATED_KEYS, get: metaText };

function idOf({ request: { id } }: CallEvent): string {
  return clipped(id.startsWith('"') ? (decodeJson(id as Bytes) as string) : id);
}

/** As OpenTelemetry's conventions for MCP name them. */
function attributesOf(call: CallEvent): OpenTelemetry.Attributes {
  const { method } = call.request;
  const isTool = method === 'tools/call';
  const version = metaText(call, META.version);
  return {
    'mcp.method.name': clipped(method),
    'mcp.protocol.version': version && clipped(version),
    'mcp.resource.uri': uriOf(call),
    'jsonrpc.request.id': idOf(call),
    'gen_ai.operation.name': isTool ? 'execute_tool' : undefined,
    [isTool ? 'gen_ai.tool.name' : 'gen_ai.prompt.name']: nameOf(call),
    'enduser.id': call.principal,
    'moorage.server': clipped(call.server),
    'moorage.client': clipped(call.client),
  };
}

/** Undefined if the call succeeded. */
function errorAttributesOf(call: CallEvent): OpenTelemetry.Attributes | undefined {
  const outcome = outcomeOf(call);
  if (outcome === 'ok') return undefined;
  if (outcome === 'tool_error' || outcome === 'cancelled') return { 'error.type': outcome };
  const code = call.code ? String(RPC_CODES[call.code as ErrorCode]) : rpcCodeOf(call);
  return {
    'error.type': code ?? '_OTHER',
    'rpc.response.status_code': code,
    'moorage.error.code': call.code,
  };
}

/**
 * Gives the listener that makes a span of each call, with the SDK that the process has registered. A span is made when
 * its call ends: the request goes on unchanged, so nothing needs the span's id sooner.
 */
export function spanRecorder(): (call: CallEvent) => void {
  // Required, not imported, so that a reload can switch it on, or refuse to, in one step.
  const api: typeof OpenTelemetry = createRequire(import.meta.url)('@opentelemetry/api');
  const { ROOT_CONTEXT, SpanKind, SpanStatusCode, propagation, trace } = api;
  if (!propagation.fields().includes('traceparent')) {
    throw new MoorageError(
      'CONFIG_INVALID',
      'Traces are on, but this process has registered no OpenTelemetry SDK that reads "traceparent". ' +
        'Load one with "node --import", as docs/observation.md shows',
    );
  }
  const tracer = trace.getTracer('moorage', VERSION);

  const record = (call: CallEvent): void => {
    const { method } = call.request;
    const name = KNOWN_METHODS.has(method) ? `${method} ${nameOf(call) ?? ''}`.trimEnd() : '_OTHER';
    const span = tracer.startSpan(
      name,
      { kind: SpanKind.SERVER, startTime: call.startedAt, attributes: attributesOf(call) },
      propagation.extract(ROOT_CONTEXT, call, FROM_META),
    );
    const error = span.isRecording() && errorAttributesOf(call);
    // An error's message is left out, since servers quote arguments in it.
    if (error) span.setAttributes(error).setStatus({ code: SpanStatusCode.ERROR });
    span.end(call.startedAt + call.duration);
  };
  // The SDK runs its user's samplers and processors.
  return (call) => guarded(() => record(call));
}
