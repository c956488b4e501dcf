// Checks of single values and lists. None objects to an absent field.
import parseDuration from 'parse-duration';
import type { Field } from '../admission/field.ts';

export type Range = readonly [min: number, max: number];

// parse-duration also takes days, spaces and bare numbers, which Go programs that read these objects do not.
const goDuration = /^[-+]?(0|((\d+(\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h))+)$/;

function describeRange([min, max]: Range): string {
  return max === Infinity ? `at least ${min}` : `from ${min} to ${max}`;
}

export function within(field: Field<number>, range: Range, suffix = ''): void {
  if (field.value !== undefined && (field.value < range[0] || field.value > range[1])) {
    field.invalid(`must be ${describeRange(range)}${suffix}`);
  }
}

export function seconds(duration: string): number | undefined {
  return goDuration.test(duration) ? (parseDuration(duration, 's') ?? undefined) : undefined;
}

export function durationWithin(field: Field<string>, range: Range): void {
  if (field.value === undefined) return;
  const length = seconds(field.value);
  if (length === undefined) field.malformed('must be a duration in h, m and s, such as 90s or 1h30m');
  else if (length < range[0] || length > range[1]) field.invalid(`must be ${describeRange(range)} seconds`);
}

export function oneOf(field: Field<string>, allowed: readonly string[], suffix = ''): void {
  if (field.value !== undefined && !allowed.includes(field.value)) {
    field.invalid(`must be ${allowed.join(' or ')}${suffix}`);
  }
}

export function matches(field: Field<string>, pattern: RegExp, expectation: string): void {
  if (field.value && !pattern.test(field.value)) field.malformed(`must be ${expectation}`);
}

export function required(field: Field<unknown>, cure: string): void {
  if (!field.isSet) field.missing(cure);
}

export function forbid(field: Field<unknown>, cure: string): void {
  if (field.isSet) field.forbidden(cure);
}

/** Refuses `field` beside `other`. */
export function excludes(field: Field<unknown>, other: Field<unknown>): void {
  if (other.isSet) forbid(field, `cannot be set together with ${other.name}; remove one of them`);
}

/** Asks for `other` beside `field`. */
export function needs(field: Field<unknown>, other: Field<unknown>): void {
  if (field.isSet) required(other, `must be set together with ${field.name}`);
}

export function atMost(field: Field<object>, limit: number, reason = 'which is the limit in AWS'): void {
  if (Object.keys(field.value ?? {}).length > limit) field.invalid(`must have at most ${limit} entries, ${reason}`);
}

export function unique(fields: Field<string>[], normalise = (value: string): string => value): void {
  const seen = new Set<string>();
  for (const field of fields) {
    if (!field.value) continue;
    const value = normalise(field.value);
    if (seen.has(value)) field.duplicate('is already in this list; remove or rename one of them');
    seen.add(value);
  }
}

export function checkJson(field: Field<string>): void {
  try {
    if (field.value) JSON.parse(field.value);
  } catch {
    field.concealed().malformed('must be a JSON document');
  }
}

export function checkUrl(field: Field<string>, schemes: readonly string[]): void {
  if (field.value && !schemes.includes(URL.parse(field.value)?.protocol.slice(0, -1) ?? '')) {
    field.concealed().malformed(`must be a URL with the scheme ${schemes.join(' or ')}`);
  }
}
