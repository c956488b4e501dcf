import ipaddr from 'ipaddr.js';
import { text, trees, type Tree } from '../../tree.ts';
import { AwsError } from '../errors.ts';
import { ec2Id } from './ids.ts';

/** One source of one permission, as DescribeSecurityGroupRules shows it. */
export interface Rule extends Tree {
  securityGroupRuleId: string;
  groupId: string;
  isEgress: boolean;
  ipProtocol: string;
  fromPort: number;
  toPort: number;
  cidrIpv4?: string;
  cidrIpv6?: string;
  prefixListId?: string;
  referencedGroupInfo?: { groupId: string; userId: string };
  description?: string;
}

const protocolNames: Record<string, string> = { 1: 'icmp', 6: 'tcp', 17: 'udp', 58: 'icmpv6', all: '-1' };

function hasPorts(protocol: string): boolean {
  return ['tcp', 'udp', 'icmp', 'icmpv6'].includes(protocol);
}

export function sourceOf(rule: Rule): string | undefined {
  return rule.cidrIpv4 ?? rule.cidrIpv6 ?? rule.prefixListId ?? rule.referencedGroupInfo?.groupId;
}

/** The description is no part of a rule's identity. */
export function isSameRule(a: Rule, b: Rule): boolean {
  const fields = ['isEgress', 'ipProtocol', 'fromPort', 'toPort'];
  return fields.every((field) => a[field] === b[field]) && sourceOf(a) === sourceOf(b);
}

function traffic(permission: Tree): Pick<Rule, 'ipProtocol' | 'fromPort' | 'toPort'> {
  const given = text(permission, 'IpProtocol')?.toLowerCase() ?? '';
  const ipProtocol = protocolNames[given] ?? given;
  if (!hasPorts(ipProtocol) && !/^(-1|\d+)$/.test(ipProtocol)) {
    throw new AwsError('InvalidParameterValue', `Invalid value '${given}' for IP protocol. Unknown protocol.`);
  }
  const port = (name: string): number => (hasPorts(ipProtocol) ? Number(text(permission, name) ?? -1) : -1);
  const [fromPort, toPort] = [port('FromPort'), port('ToPort')];
  if (['tcp', 'udp'].includes(ipProtocol) && !(fromPort >= 0 && fromPort <= toPort && toPort <= 65535)) {
    throw new AwsError('InvalidParameterValue', `Invalid value for portRange: ${fromPort} to ${toPort}.`);
  }
  return { ipProtocol, fromPort, toPort };
}

/** AWS stores a block without its host bits. */
function canonical(cidr: string | undefined, family: typeof ipaddr.IPv4 | typeof ipaddr.IPv6): string | undefined {
  if (cidr === undefined) return undefined;
  if (!family.isValidCIDR(cidr)) throw new AwsError('InvalidParameterValue', `CIDR block ${cidr} is malformed`);
  return `${family.networkAddressFromCIDR(cidr).toString()}/${cidr.split('/')[1]}`;
}

/** The rules in a request's permission. */
export function parseRules(permission: Tree, groupId: string, isEgress: boolean, account: string): Rule[] {
  const listed = ['IpRanges', 'Ipv6Ranges', 'PrefixListIds', 'Groups'].flatMap((name) => trees(permission, name));
  return (permission.CidrIp ? [permission] : listed).map((source) => {
    const description = text(source, 'Description');
    if (!/^[\w .:/()#,@[\]+=&;{}!$*-]{0,255}$/.test(description ?? '')) {
      throw new AwsError('InvalidParameterValue', 'Invalid rule description.');
    }
    const peer = text(source, 'GroupId');
    return {
      ...{ securityGroupRuleId: ec2Id('sgr'), groupId, groupOwnerId: account, isEgress, description },
      ...traffic(permission),
      cidrIpv4: canonical(text(source, 'CidrIp'), ipaddr.IPv4),
      cidrIpv6: canonical(text(source, 'CidrIpv6'), ipaddr.IPv6),
      prefixListId: text(source, 'PrefixListId'),
      referencedGroupInfo: peer && source !== permission ? { groupId: peer, userId: account } : undefined,
    };
  });
}

/** Rules as DescribeSecurityGroups shows them: one permission for each protocol and port range. */
export function permissionsOf(rules: Rule[]): Tree[] {
  const byTraffic = new Map<string, Tree & Record<'groups' | 'ipRanges' | 'ipv6Ranges' | 'prefixListIds', Tree[]>>();
  for (const { ipProtocol, fromPort, toPort, description, ...rule } of rules) {
    const key = `${ipProtocol} ${fromPort} ${toPort}`;
    const ports = hasPorts(ipProtocol) && { fromPort, toPort };
    const permission = byTraffic.get(key) ?? {
      ipProtocol,
      ...ports,
      groups: [],
      ipRanges: [],
      ipv6Ranges: [],
      prefixListIds: [],
    };
    byTraffic.set(key, permission);
    if (rule.referencedGroupInfo) permission.groups.push({ ...rule.referencedGroupInfo, description });
    if (rule.cidrIpv4) permission.ipRanges.push({ cidrIp: rule.cidrIpv4, description });
    if (rule.cidrIpv6) permission.ipv6Ranges.push({ cidrIpv6: rule.cidrIpv6, description });
    if (rule.prefixListId) permission.prefixListIds.push({ prefixListId: rule.prefixListId, description });
  }
  return [...byTraffic.values()];
}
