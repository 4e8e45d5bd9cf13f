import { type OutputUnit, type Schema, Validator } from '@cfworker/json-schema';
import {
  type RJSFSchema,
  type RJSFValidationError,
  ROOT_SCHEMA_PREFIX,
  toErrorSchema,
  type ValidatorType,
  withIdRefPrefix,
} from '@rjsf/utils';

/** Each of these only says that something inside failed, which has an error of its own. */
const SUMMARIES = new Set(['properties', 'items', 'prefixItems', '$ref', 'allOf', 'additionalProperties']);

/** The validator marks the schemas that it is given, and throws on the `undefined` of an emptied field. */
const copy = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value ?? null));

function check(schema: RJSFSchema, data: unknown, root?: RJSFSchema): OutputUnit[] {
  const validator = new Validator(copy(schema) as Schema, { shortCircuit: false });
  if (root) validator.addSchema(copy(root) as Schema, root.$id ?? ROOT_SCHEMA_PREFIX);
  return validator.validate(copy(data)).errors;
}

function fieldError({ keyword, instanceLocation, error }: OutputUnit): RJSFValidationError {
  const missing = keyword === 'required' ? /"(.*)"/.exec(error)?.[1] : undefined;
  const path = instanceLocation
    .split('/')
    .slice(1)
    .map((step) => decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~'));
  const property = [...path, ...(missing === undefined ? [] : [missing])].map((step) => `.${step}`).join('');
  const isBlank = missing !== undefined || error.startsWith('Instance type "null"');
  const message = isBlank ? 'This is required.' : error.replace(/^Instance /, 'This ');
  return { name: keyword, property, message, stack: `${property} ${message}` };
}

/** Interprets schemas. The usual validator compiles them with eval, which the policy forbids. */
export const validator: ValidatorType = {
  rawValidation(schema, data) {
    try {
      return { errors: check(schema, data) as never[] };
    } catch (error) {
      return { validationError: error as Error };
    }
  },

  /** A broken schema blocks nothing: the server has the last word. */
  validateFormData(data, schema) {
    const { errors: units = [] } = this.rawValidation<OutputUnit>(schema, data);
    const errors = units.filter(({ keyword }) => !SUMMARIES.has(keyword)).map(fieldError);
    return { errors, errorSchema: toErrorSchema(errors) };
  },

  isValid(schema, data, root) {
    try {
      return data !== undefined && check(withIdRefPrefix(schema) as RJSFSchema, data, root).length === 0;
    } catch {
      return false;
    }
  },
};
