export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Undefined unless the text holds a JSON object. */
export function parseFields(text: string | undefined): Fields | undefined {
  try {
    const value: unknown = JSON.parse(text ?? 'null');
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
