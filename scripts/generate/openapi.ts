import { z } from 'zod';

/** The part of OpenAPI that a CRD's structural schema may use. */
export interface Schema {
  type?: string;
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  additionalProperties?: Schema;
  anyOf?: Schema[];
  enum?: unknown[];
  default?: unknown;
  [keyword: string]: unknown;
}

export function toOpenApi(schema: z.ZodType): Schema {
  return structural(z.toJSONSchema(schema, { target: 'openapi-3.0', io: 'input', reused: 'inline' }) as Schema);
}

function structural(source: Schema): Schema {
  const { type, description, properties, items, additionalProperties, anyOf, ...keywords } = source;
  // zod spells out the range of a JavaScript integer, which says nothing to a user.
  if (keywords.minimum === Number.MIN_SAFE_INTEGER) delete keywords.minimum;
  if (keywords.maximum === Number.MAX_SAFE_INTEGER) delete keywords.maximum;
  const open = keywords['x-kubernetes-preserve-unknown-fields'] === true;
  return {
    ...(type && { type }),
    ...(description && { description }),
    ...keywords,
    ...(anyOf && { anyOf: anyOf.map(structural) }),
    ...(items && { items: structural(items) }),
    ...(additionalProperties && !open && { additionalProperties: structural(additionalProperties) }),
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, structural(field)])),
    }),
  };
}
