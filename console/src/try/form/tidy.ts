import type { RJSFSchema } from '@rjsf/utils';
import type { Values } from '../offers.js';

const isObject = (value: unknown): value is Values =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** An optional "this or null", as Python servers write it, is one field. Other choices are named by their types. */
function tidyProperty(schema: RJSFSchema, isRequired: boolean): RJSFSchema {
  const { anyOf, ...rest } = schema;
  if (!Array.isArray(anyOf) || !anyOf.every(isObject)) return schema;
  const choices = (anyOf as RJSFSchema[]).filter(({ type }) => isRequired || type !== 'null');
  if (choices.length === 1) return { ...choices[0], ...rest, default: rest.default ?? undefined };
  return { ...rest, anyOf: choices.map((choice) => ({ title: choice.type?.toString(), ...choice })) };
}

function tidyProperties(_key: string, node: unknown): unknown {
  if (!isObject(node) || node.type !== 'object' || !isObject(node.properties)) return node;
  const required = Array.isArray(node.required) ? node.required : [];
  const properties = Object.entries(node.properties).map(([name, schema]) => [
    name,
    isObject(schema) ? tidyProperty(schema, required.includes(name)) : schema,
  ]);
  return { ...node, properties: Object.fromEntries(properties) };
}

/** A server's schema, as a form shows it best. The heading above the form says what its title would. */
export function tidySchema({ $id, title, ...schema }: RJSFSchema): RJSFSchema {
  return JSON.parse(JSON.stringify(schema, tidyProperties));
}

const isEmptied = (value: unknown): boolean =>
  isObject(value) && Object.values(value).every((field) => field === undefined || isEmptied(field));

/** Leaves out an optional object whose fields were filled in and emptied again. */
export function tidyValues(values: Values, { required = [] }: RJSFSchema): Values {
  return Object.fromEntries(
    Object.entries(values).filter(([name, value]) => required.includes(name) || !isEmptied(value)),
  );
}
