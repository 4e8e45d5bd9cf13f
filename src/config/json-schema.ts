import { z } from 'zod';
import { filledText } from './fields.js';
import { entrySchema } from './file/entry-schema.js';
import { formatSchema } from './file/format.js';
import { SECTION_KEYS } from './file/sections.js';
import { oauthSchema } from './oauth.js';
import { serverSchema } from './server.js';
import { moorageSchema, settingsSchema } from './settings.js';

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** Keys that only code sets. */
const { configFile: _file, unavailable: _reason, ...serverKeys } = serverSchema.shape;

/** Other programs keep keys of their own in an entry, and a variable may stand for a URL, a port or a scope. */
function fileSchema(): z.ZodType {
  const variable = z.string().regex(/\$/);
  const orVariable = Object.entries(oauthSchema.shape).map(([key, schema]) => [
    key,
    z.union([schema.unwrap(), key === 'scopes' || key === 'callbackPort' ? z.string() : variable]),
  ]);
  const oauth = z.looseObject({ ...Object.fromEntries(orVariable), privateKeyFile: filledText }).partial();
  const server = z
    .looseObject({
      ...serverKeys,
      ...entrySchema.shape,
      type: z.string().meta({ examples: ['stdio', 'http', 'sse'] }),
      command: z.union([filledText, z.looseObject({ path: filledText })]),
      oauth: z.union([oauth, z.literal(false)]),
      ...settingsSchema.shape,
    })
    .partial()
    .meta({ id: 'server' });
  const servers = z
    .record(z.string(), server)
    .meta({ description: 'The servers, by name.', patternProperties: { '^[_/#$]': {} } });
  const sections = Object.fromEntries(SECTION_KEYS.map((key) => [key, servers]));
  return z.looseObject({ ...sections, moorage: moorageSchema, ...formatSchema.shape }).partial();
}

/** A JSON Schema for a config file, made from the schemas that check it. `descriptions` are by key. */
export function configJsonSchema(descriptions: ReadonlyMap<string, string>): JsonSchema {
  const schema = z.toJSONSchema(fileSchema(), {
    target: 'draft-7',
    io: 'input',
    unrepresentable: 'any',
    override: ({ jsonSchema }) => {
      for (const [key, property] of Object.entries(jsonSchema.properties ?? {})) {
        const description = descriptions.get(key);
        if (description && typeof property === 'object') property.description = description;
      }
    },
  });
  // The last two tell VS Code what the reader accepts.
  return { title: 'Moorage config', ...schema, allowComments: true, allowTrailingCommas: true };
}
