import { BlockList, isIP } from 'node:net';
import type { Address } from '../../runtime/http.ts';
import { maxTimerMs } from '../../runtime/time.ts';
import { seconds } from '../../webhooks/rules/values.ts';

// Parsers for flag values, spelt as Go programs take them. Each throws an error that says what it expects.

export function boolean(text: string): boolean {
  if (/^(1|t|true)$/i.test(text)) return true;
  if (/^(0|f|false)$/i.test(text)) return false;
  throw new Error(`"${text}" is neither true nor false`);
}

export function integer(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^-?\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new Error(
      `expected a whole number ${max < Number.MAX_SAFE_INTEGER ? `from ${min} to ${max}` : `of at least ${min}`}`,
    );
  };
}

/** In milliseconds. */
export function duration(text: string): number {
  const ms = Math.round((seconds(text) ?? -1) * 1000);
  if (ms < 0) throw new Error('expected a duration such as 30s, 10m or 1h30m');
  if (ms > maxTimerMs) throw new Error('the longest duration is 596h');
  return ms;
}

export function positiveDuration(text: string): number {
  const ms = duration(text);
  if (ms < 1) throw new Error('the shortest duration is 1ms');
  return ms;
}

export function list(text: string): string[] {
  return text.split(',').flatMap((item) => item.trim() || []);
}

/** False for "" and "0", which turn a server off. */
export function address(text: string): Address | false {
  if (text === '' || text === '0') return false;
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d+)$/.exec(text) ?? [];
  if (port === undefined) throw new Error('expected host:port, :port or 0 for none');
  return { host: bracketed ?? (plain || undefined), port: integer(0, 65535)(port) };
}

export function loopbackAddress(text: string): Address | false {
  const parsed = address(text);
  if (!parsed || isLoopback(parsed.host ?? '')) return parsed;
  throw new Error('the inspector lets its clients run code, so it listens on loopback only, such as localhost:6060');
}

function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  return host === 'localhost' || loopback.check(host, isIP(host) === 6 ? 'ipv6' : 'ipv4');
}

export function tlsVersion(text: string): 'TLSv1.2' | 'TLSv1.3' {
  if (text === 'VersionTLS12' || text === '') return 'TLSv1.2';
  if (text === 'VersionTLS13') return 'TLSv1.3';
  throw new Error('expected VersionTLS12 or VersionTLS13; older versions of TLS are not offered');
}

export function oneOf<Choice extends string>(...choices: Choice[]): (text: string) => Choice {
  return (text) => {
    const choice = choices.find((candidate) => candidate === text);
    if (choice === undefined) throw new Error(`expected ${choices.join(' or ')}`);
    return choice;
  };
}

export function matching(pattern: RegExp, expected: string): (text: string) => string {
  return (text) => {
    if (!pattern.test(text)) throw new Error(`expected ${expected}`);
    return text;
  };
}

export const namespace = matching(/^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$/, 'the name of one namespace');
export const labelValue = matching(
  /^([a-z0-9]([-\w.]{0,61}[a-z0-9])?)?$/i,
  'a label value: at most 63 letters, digits, "-", "_" and "."',
);
