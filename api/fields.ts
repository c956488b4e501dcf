// Helpers for writing schemas. One that takes a description makes a field, which is optional unless it is `required`.
// What `.meta()` holds goes into the CRD as it is; `.refine()` and transforms do not, so such rules belong in
// webhooks/.
import { z } from 'zod';

export const int32 = z.int().meta({ format: 'int32' });
export const int64 = z.int().meta({ format: 'int64' });
export const timestamp = z.string().meta({ format: 'date-time' });
export const strings = z.array(z.string());
const stringMap = z.record(z.string(), z.string());

/** An object whose content the API server keeps without looking at it. */
export const freeForm = z.record(z.string(), z.unknown()).meta({ 'x-kubernetes-preserve-unknown-fields': true });

/** A Kubernetes quantity, such as 2 or 4096Mi. */
export const quantity = z.union([z.int(), z.string()]).meta({
  'x-kubernetes-int-or-string': true,
  pattern: String.raw`^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$`,
});

export function required<T extends z.ZodType>(schema: T, description: string): T {
  return schema.describe(description);
}

export function optional<T extends z.ZodType>(schema: T, description: string): z.ZodOptional<T> {
  return schema.describe(description).optional();
}

export const text = (description: string): z.ZodOptional<z.ZodString> => optional(z.string(), description);
export const flag = (description: string): z.ZodOptional<z.ZodBoolean> => optional(z.boolean(), description);
export const texts = (description: string): z.ZodOptional<typeof strings> => optional(strings, description);
export const textMap = (description: string): z.ZodOptional<typeof stringMap> => optional(stringMap, description);

/** A list that server-side apply merges item by item, telling items apart by `keys`. */
export function keyedList<T extends z.ZodObject>(item: T, ...keys: (keyof T['shape'] & string)[]): z.ZodArray<T> {
  return z.array(item).meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys });
}

/** A list or object that server-side apply replaces as a whole. */
export function atomic<T extends z.ZodType>(schema: T): T {
  return schema.meta({ [schema instanceof z.ZodArray ? 'x-kubernetes-list-type' : 'x-kubernetes-map-type']: 'atomic' });
}

/** Adds CEL rules, which the API server checks itself. */
export function withRules<T extends z.ZodType>(schema: T, ...rules: { rule: string; message: string }[]): T {
  return schema.meta({ 'x-kubernetes-validations': rules });
}

const templateMetadata = z.object({
  labels: textMap('Labels for each object made from the template.'),
  annotations: textMap('Annotations for each object made from the template.'),
});

/** The spec of a template kind. */
export function templateOf(spec: z.ZodType): z.ZodObject {
  return z.object({
    template: required(
      z.object({
        metadata: optional(templateMetadata, 'Metadata for each object made from the template.'),
        spec: required(spec, 'The spec of each object made from the template.'),
      }),
      'What Cluster API makes objects from.',
    ),
  });
}
