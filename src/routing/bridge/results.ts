// The least change that makes one era's response valid in the other.
import { type Bytes, encodeJson } from '../../message/bytes.js';
import {
  mapList,
  rawAt,
  resultStamp,
  setMembers,
  valueAt,
  withErrorCode,
  withResult,
} from '../../message/edit.js';
import { LISTS } from '../../message/era.js';
import { type JsonObject, objectIn } from '../../message/json.js';
import type { Message } from '../../message/message.js';
import { rpcErrorOf } from '../../message/read.js';
import { INVALID_PARAMS, RESOURCE_NOT_FOUND } from '../../message/rpc-codes.js';

const COMPLETE = { resultType: encodeJson('complete') };
const markComplete = resultStamp(COMPLETE);
const markUncached = resultStamp({ ...COMPLETE, ttlMs: encodeJson(0), cacheScope: encodeJson('private') });

/** A reference to the root of its schema, or to a path from there. */
const ROOT_REFERENCE = /("\$ref"\s*:\s*"#)(?=[/"])/g;

function recode(error: Message, from: number, to: number): Message {
  return rpcErrorOf(error).code === from ? withErrorCode(error, to) : error;
}

export function forModernClient({ method }: Message, response: Message): Message {
  if (response.kind === 'error') return recode(response, RESOURCE_NOT_FOUND, INVALID_PARAMS);
  if (!LISTS.has(method) && method !== 'resources/read') return markComplete(response);
  const complete = markUncached(response);
  return method === 'tools/list' ? withoutTaskSupport(complete) : complete;
}

/** `wrapped` holds the tools whose output is put in an object. Lists keep it up to date. */
export function forLegacyClient(request: Message, response: Message, wrapped: Set<unknown>): Message {
  const { method } = request;
  if (response.kind === 'error') {
    return method === 'resources/read' ? recode(response, INVALID_PARAMS, RESOURCE_NOT_FOUND) : response;
  }
  if (method === 'tools/list')
    return mapList(response, 'tools', (tool, parsed) => withObjectOutput(tool, parsed, wrapped));
  if (method !== 'tools/call' || !response.wire.includes('"structuredContent"')) return response;
  const content = rawAt(response, ['result', 'structuredContent']);
  if (!content || (content.startsWith('{') && !wrapped.has(request.params.name))) return response;
  return withResult(response, [], { structuredContent: `{"result":${content}}` as Bytes });
}

function withoutTaskSupport(list: Message): Message {
  if (!list.wire.includes('execution"')) return list;
  return mapList(list, 'tools', (tool) => setMembers(tool, [], { execution: undefined }));
}

function withObjectOutput(
  tool: Bytes,
  { name, outputSchema }: Readonly<JsonObject>,
  wrapped: Set<unknown>,
): Bytes {
  if (outputSchema === undefined || objectIn(outputSchema).type === 'object') {
    wrapped.delete(name);
    return tool;
  }
  wrapped.add(name);
  const schema = valueAt(tool, ['outputSchema']);
  // With an `$id`, a schema is its own root wherever it stands.
  const inner = objectIn(outputSchema).$id ? schema : schema.replace(ROOT_REFERENCE, '$1/properties/result');
  return setMembers(tool, [], {
    outputSchema: `{"type":"object","properties":{"result":${inner}},"required":["result"]}` as Bytes,
  });
}
