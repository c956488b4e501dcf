import { DescribeDhcpOptionsCommand } from '@aws-sdk/client-ec2';
import type { MachineAddress } from '../../api/instance.ts';
import type { Aws } from '../account/aws.ts';
import { byFilter, ec2Describe } from '../account/ec2-lookup.ts';
import { unless } from '../account/errors.ts';
import { vpcsById } from '../network/lookups.ts';
import type { Instance } from './lookups.ts';

// A set of DHCP options cannot be edited, only replaced.
const dhcpOptionsById = byFilter(
  ec2Describe({
    command: (Filters, NextToken) => new DescribeDhcpOptionsCommand({ Filters, NextToken, MaxResults: 1000 }),
    itemsOf: (page) => page.DhcpOptions,
    idOf: (options) => options.DhcpOptionsId,
  }),
  'dhcp-options-id',
  (options) => [options.DhcpOptionsId],
  'fact',
);

/** The domain that DHCP hands out in the VPC. A node may name itself after it. */
async function dhcpDomain(aws: Aws, vpcId: string | undefined): Promise<string | undefined> {
  const [vpc] = await aws.readAll(vpcsById, [vpcId]);
  if (!vpc?.DhcpOptionsId?.startsWith('dopt-')) return undefined;
  const [options] = await aws.read(dhcpOptionsById, vpc.DhcpOptionsId);
  const setting = options?.DhcpConfigurations?.find(({ Key }) => Key === 'domain-name');
  return setting?.Values?.[0]?.Value?.trim().split(/\s+/)[0];
}

export async function addressesOf(aws: Aws, { vpcId, interfaces }: Instance): Promise<MachineAddress[]> {
  const domain = await unless(dhcpDomain(aws, vpcId), 'denied');
  return interfaces.flatMap(({ privateDnsName, privateIp, publicDnsName, publicIp, ipv6Addresses }) => {
    const inDomain = privateDnsName && domain && `${privateDnsName.split('.')[0]}.${domain}`;
    const candidates: [MachineAddress['type'], (string | undefined)[]][] = [
      ['InternalDNS', [...new Set([privateDnsName, inDomain])]],
      ['InternalIP', [privateIp]],
      ['ExternalDNS', [publicDnsName]],
      ['ExternalIP', [publicIp]],
      ['InternalIP', ipv6Addresses.filter((address) => !/^fe[89ab]/i.test(address))],
    ];
    return candidates.flatMap(([type, values]) => values.flatMap((address) => (address ? { type, address } : [])));
  });
}
