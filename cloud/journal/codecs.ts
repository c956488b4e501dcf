// The forms in which journal entries are stored. Each is part of the stored format, so its text must not change.
import * as z from 'zod/mini';

export interface Codec<T> {
  /** Returning undefined deletes the entry. */
  encode(value: T): string | undefined;
  /** Undefined for text that `encode` cannot have written. It never throws: anyone can edit an annotation. */
  decode(text: string): T | undefined;
}

export const text: Codec<string> = { encode: (value) => value, decode: (stored) => stored };

/** Only its presence counts. */
export const flag: Codec<boolean> = { encode: (isSet) => (isSet ? 'yes' : undefined), decode: () => true };

/** A space-separated list. An empty list is stored too, for entries where empty and missing mean different things. */
export const keptWords: Codec<string[]> = {
  encode: (list) => list.join(' '),
  decode: (stored) => stored.split(' ').filter(Boolean),
};

/** The same, but an empty list drops the entry. */
export const words: Codec<string[]> = { ...keptWords, encode: (list) => list.join(' ') || undefined };

export function json<T>(schema: z.ZodMiniType<T>): Codec<T> {
  return {
    encode: (value) => JSON.stringify(value),
    decode(stored) {
      try {
        // The parsed value is kept as it is, since tokens and digests depend on the order of its keys.
        const value: unknown = JSON.parse(stored);
        return schema.safeParse(value).success ? (value as T) : undefined;
      } catch {
        return undefined;
      }
    },
  };
}

/** A set of names that may hold spaces, as sorted JSON. An empty one drops the entry. */
export const nameSet: Codec<string[]> = {
  ...json(z.array(z.string())),
  encode: (names) => (names.length > 0 ? JSON.stringify([...new Set(names)].sort()) : undefined),
};
