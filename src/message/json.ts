export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const EMPTY: Readonly<JsonObject> = Object.freeze({});

/** The value if it is an object, else an empty one: peers may send anything anywhere. */
export function objectIn(value: unknown): Readonly<JsonObject> {
  return isObject(value) ? value : EMPTY;
}

/** JSON that is the same for equal values, whatever the order of their keys. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, member: unknown) =>
    isObject(member)
      ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1)))
      : member,
  );
}
