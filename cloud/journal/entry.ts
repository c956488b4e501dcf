// An object's journal holds only the entries that are declared through this file, each once, as a constant.
import type { Codec } from './codecs.ts';

export interface Entry<T> {
  readonly key: string;
  readonly codec: Codec<T>;
}

/** Entries of one meaning, one for each name, such as one for each add-on. */
export interface EntryFamily<T> {
  (name: string): Entry<T>;
  /** The name in a key, if the key is of this family. */
  nameIn(key: string): string | undefined;
}

/** A value for an entry, to be stored later. */
export interface Note {
  key: string;
  /** Undefined drops the entry. */
  text: string | undefined;
}

const declared = new Map<string, (key: string) => boolean>();

function declare(pattern: string, matches: (key: string) => boolean): void {
  if (declared.has(pattern)) throw new Error(`the journal entry ${pattern} is declared twice`);
  declared.set(pattern, matches);
}

export function declaredKeys(): string[] {
  return [...declared.keys()];
}

export function isDeclared(key: string): boolean {
  return declared.has(key) || [...declared.values()].some((matches) => matches(key));
}

export function entry<T>(key: string, codec: Codec<T>): Entry<T> {
  declare(key, (other) => other === key);
  return { key, codec };
}

/** The one `*` in the pattern stands for the name. */
export function entryFamily<T>(pattern: string, codec: Codec<T>): EntryFamily<T> {
  const [prefix = '', suffix = ''] = pattern.split('*');
  const nameIn = (key: string): string | undefined =>
    key.startsWith(prefix) && key.endsWith(suffix) ? key.slice(prefix.length, key.length - suffix.length) : undefined;
  declare(pattern, (key) => nameIn(key) !== undefined);
  return Object.assign((name: string) => ({ key: prefix + name + suffix, codec }), { nameIn });
}

export function note<T>({ key, codec }: Entry<T>, value: NoInfer<T> | undefined): Note {
  return { key, text: value === undefined ? undefined : codec.encode(value) };
}
