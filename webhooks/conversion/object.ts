import { type Fields, parseFields } from '../../api/json.ts';

/** Server-side apply also converts partial objects, so little can be taken for granted. */
export interface Convertible extends Fields {
  apiVersion: string;
  kind: string;
  metadata?: { annotations?: Record<string, string>; [field: string]: unknown };
}

/**
 * Removes an annotation that holds a JSON object, and returns that object. A damaged one stays where it is, since
 * failing on a single object would make its whole kind unreadable.
 */
export function takeAnnotation({ metadata }: Convertible, key: string): Fields | undefined {
  const value = parseFields(metadata?.annotations?.[key]);
  if (!metadata?.annotations || !value) return undefined;
  delete metadata.annotations[key];
  if (Object.keys(metadata.annotations).length === 0) delete metadata.annotations;
  return value;
}
