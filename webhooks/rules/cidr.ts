import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import type { Field } from '../admission/field.ts';
import type { Range } from './values.ts';

export type Family = 'IPv4' | 'IPv6';

export interface Block {
  text: string;
  family: Family;
  prefix: number;
  first: bigint;
  last: bigint;
}

/** The prefix lengths that AWS allows for a VPC and for a subnet. */
export const ipv4Prefixes: Range = [16, 28];

const maxBlockLength = 'ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255/128'.length;
const examples = { IPv4: '10.0.0.0/16', IPv6: '2001:db8::/56' };

export function parseBlock(text: string | undefined): Block | undefined {
  if (!text || text.length > maxBlockLength || text.includes('%')) return undefined;
  const [, host = '', digits] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  // ipaddr.js finds bad text by throwing, which is too slow for long lists.
  const version = isIP(host);
  const [isIpv4, prefix] = [version === 4, Number(digits)];
  if (version === 0 || prefix > (isIpv4 ? 32 : 128)) return undefined;
  const address = (isIpv4 ? ipaddr.IPv4 : ipaddr.IPv6).parse(host);
  const size = 1n << BigInt((isIpv4 ? 32 : 128) - prefix);
  const number = BigInt(`0x${Buffer.from(address.toByteArray()).toString('hex')}`);
  const first = number - (number % size);
  return { text, family: isIpv4 ? 'IPv4' : 'IPv6', prefix, first, last: first + size - 1n };
}

/** Returns the block if the field holds one of the right family. */
export function checkCidr(field: Field<string>, family?: Family, prefixes?: Range): Block | undefined {
  if (!field.value) return undefined;
  const block = parseBlock(field.value);
  if (!block || (family && block.family !== family)) {
    field.malformed(`must be an ${family ?? 'IPv4 or IPv6'} CIDR block, such as ${examples[family ?? 'IPv4']}`);
    return undefined;
  }
  if (prefixes && (block.prefix < prefixes[0] || block.prefix > prefixes[1])) {
    field.invalid(`must have a prefix from /${prefixes[0]} to /${prefixes[1]}`);
  }
  return block;
}

export function checkCidrs(list: Field<string[]>, family?: Family): void {
  for (const item of list.items()) {
    if (item.value) checkCidr(item, family);
    else item.missing('give a CIDR block, or remove the empty entry');
  }
}

export function contains(outer: Block | undefined, inner: Block): boolean {
  return outer?.family === inner.family && outer.first <= inner.first && inner.last <= outer.last;
}

/**
 * Refuses each of the `added` blocks that overlaps another one or one of the `existing`. All are of one family.
 * CIDR blocks either nest or lie apart, so in address order each needs comparing only with the blocks still open.
 */
export function checkOverlaps(added: Field<string>[], existing: (string | undefined)[]): void {
  const entries = [
    ...existing.map((text) => ({ text, field: undefined })),
    ...added.map((field) => ({ text: field.value, field })),
  ]
    .flatMap(({ text, field }) => {
      const block = parseBlock(text);
      return block ? [{ block, field }] : [];
    })
    .sort((a, b) => Number(a.block.first - b.block.first) || a.block.prefix - b.block.prefix);
  const blamed = new Set<Field<string>>();
  let outer: (typeof entries)[number] | undefined;
  for (const entry of entries) {
    if (!outer || !contains(outer.block, entry.block)) {
      outer = entry;
      continue;
    }
    const [{ field }, other] = entry.field ? [entry, outer] : [outer, entry];
    if (!field || blamed.has(field)) continue;
    blamed.add(field);
    field.invalid(`overlaps ${other.block.text}; choose a free range`);
  }
}
