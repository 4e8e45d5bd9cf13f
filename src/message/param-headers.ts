// Reads which of a tool's arguments its schema wants mirrored in `Mcp-Param-*` headers.

import { isObject, type JsonObject, objectIn } from './json.js';

/** One argument that a tool's `x-mcp-header` annotation mirrors. */
export interface ParamHeader {
  /** The whole header name, such as `Mcp-Param-Region`. */
  readonly name: string;
  /** The keys that lead to the value from `arguments`. */
  readonly path: readonly string[];
}

const ANNOTATION = 'x-mcp-header';
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const MIRRORED_TYPES: readonly unknown[] = ['string', 'integer', 'boolean'];
/** Keywords that hold a schema or a list of them, and those that hold schemas by name. */
const SUBSCHEMAS = [
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains', 'contentSchema'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
  ...['oneOf', 'anyOf', 'allOf', 'not', 'if', 'then', 'else'],
];
const NAMED_SUBSCHEMAS = ['patternProperties', 'dependentSchemas', 'dependencies', '$defs', 'definitions'];

/** A schema, and the chain of `properties` keys that leads to it if one does. */
interface Place {
  readonly schema: unknown;
  readonly reachable: boolean;
  readonly parent?: Place;
  readonly key?: string;
}

function pathTo(place: Place): string[] {
  const path: string[] = [];
  for (let at = place; at.parent; at = at.parent) path.push(at.key as string);
  return path.reverse();
}

function hasMirroredType({ type }: JsonObject): boolean {
  const types = [type].flat().filter((entry) => entry !== 'null');
  return types.length > 0 && types.every((entry) => MIRRORED_TYPES.includes(entry));
}

/** The headers that calls to a tool carry, or why its annotations are invalid. */
export function paramHeadersOf(tool: JsonObject): readonly ParamHeader[] | string {
  const found = new Map<string, ParamHeader>();
  // The list grows as it is read, so no depth of nesting can exhaust the stack.
  const places: Place[] = [{ schema: tool.inputSchema, reachable: true }];
  for (const place of places) {
    const { schema, reachable } = place;
    if (!isObject(schema)) continue;
    const name = schema[ANNOTATION];
    if (name !== undefined) {
      const subject = `${ANNOTATION} ${JSON.stringify(name).slice(0, 100)}`;
      if (typeof name !== 'string' || !TOKEN.test(name)) return `${subject} is not a header name`;
      if (!reachable || !place.parent) return `${subject} is not reached through "properties" alone`;
      if (!hasMirroredType(schema)) return `${subject} is not on a string, an integer or a boolean`;
      if (found.has(name.toLowerCase())) return `${subject} is used twice`;
      found.set(name.toLowerCase(), { name: `Mcp-Param-${name}`, path: pathTo(place) });
    }
    for (const [key, child] of Object.entries(objectIn(schema.properties))) {
      places.push({ schema: child, reachable, parent: place, key });
    }
    const others = [
      ...SUBSCHEMAS.flatMap((keyword) => schema[keyword] ?? []),
      ...NAMED_SUBSCHEMAS.flatMap((keyword) => Object.values(objectIn(schema[keyword]))),
    ];
    for (const child of others) places.push({ schema: child, reachable: false });
  }
  return [...found.values()];
}
