import { text, texts, tree, trees, type Tree } from '../../tree.ts';
import { ec2Id } from '../ec2/ids.ts';
import { AwsError } from '../errors.ts';
import type { Model } from '../model.ts';

/** Pools that addresses come from, which moto lacks: IPAM pools of one block each, and public IPv4 pools. */
export const addressPools: Model = () => {
  const ipamPools = new Map<string, { name?: string; block?: string }>();
  const freeAddresses = new Map<string, number>();
  const poolOfAddress = new Map<string, string>();
  const ipv6Blocks = new Map<string, Tree>();

  function blockFrom(id: string | undefined, netmask: string | undefined): string {
    const block = ipamPools.get(id ?? '')?.block;
    if (!block) throw new AwsError('InvalidIpamPoolId.NotFound', `The pool ID '${id}' does not exist`);
    return `${block.split('/')[0]}/${netmask}`;
  }

  return {
    views: {
      address: (address) => ({
        ...address,
        publicIpv4Pool: poolOfAddress.get(text(address, 'allocationId') ?? '') ?? 'amazon',
      }),
      vpc: (vpc) => {
        const own = ipv6Blocks.get(text(vpc, 'vpcId') ?? '');
        return own
          ? {
              ...vpc,
              ipv6CidrBlockAssociationSet: trees(vpc, 'ipv6CidrBlockAssociationSet').map((each) => ({
                ...each,
                ...own,
              })),
            }
          : vpc;
      },
    },
    handlers: {
      'ec2:CreateIpamPool': ({ params }) => {
        const ipamPoolId = ec2Id('ipam-pool', `${ipamPools.size}`);
        ipamPools.set(ipamPoolId, { name: text(params, 'TagSpecification.Tag.Value') });
        return { ipamPool: { ipamPoolId } };
      },
      'ec2:ProvisionIpamPoolCidr': ({ params }) => {
        const id = text(params, 'IpamPoolId') ?? '';
        ipamPools.set(id, { ...ipamPools.get(id), block: text(params, 'Cidr') });
        return {};
      },
      'ec2:DescribeIpamPools': ({ params }) => ({
        ipamPoolSet: [...ipamPools]
          .filter(([, { name = '' }]) => texts(params, 'Filter.Value').includes(name))
          .map(([ipamPoolId]) => ({ ipamPoolId })),
      }),
      'ec2:CreateVpc': async ({ params }, next) => {
        const ipv4Pool = text(params, 'Ipv4IpamPoolId');
        const ipv6Pool = text(params, 'Ipv6IpamPoolId');
        const ipv6CidrBlock = ipv6Pool
          ? blockFrom(ipv6Pool, text(params, 'Ipv6NetmaskLength'))
          : text(params, 'Ipv6CidrBlock');
        if (!ipv4Pool && !ipv6CidrBlock) return next();
        const result = await next({
          ...params,
          ...(ipv4Pool && { CidrBlock: blockFrom(ipv4Pool, text(params, 'Ipv4NetmaskLength')) }),
          ...(ipv6CidrBlock && { AmazonProvidedIpv6CidrBlock: 'true' }),
        });
        const ipv6Source = text(params, 'Ipv6Pool') ?? 'IPAM Managed';
        if (ipv6CidrBlock)
          ipv6Blocks.set(text(tree(result, 'vpc'), 'vpcId') ?? '', { ipv6CidrBlock, ipv6Pool: ipv6Source });
        return result;
      },

      'ec2:CreatePublicIpv4Pool': () => {
        const poolId = ec2Id('ipv4pool-ec2', `${freeAddresses.size}`);
        freeAddresses.set(poolId, 0);
        return { poolId };
      },
      'ec2:ProvisionPublicIpv4PoolCidr': ({ params }) => {
        freeAddresses.set(text(params, 'PoolId') ?? '', 2 ** (32 - Number(text(params, 'NetmaskLength'))));
        return {};
      },
      'ec2:DescribePublicIpv4Pools': ({ params }) => ({
        publicIpv4PoolSet: texts(params, 'PoolId').map((poolId) => {
          if (!freeAddresses.has(poolId))
            throw new AwsError('InvalidPublicIpv4PoolID.NotFound', `The pool ID '${poolId}' does not exist`);
          return { poolId, totalAvailableAddressCount: freeAddresses.get(poolId) };
        }),
      }),
      'ec2:AllocateAddress': async ({ params }, next) => {
        const pool = text(params, 'PublicIpv4Pool');
        if (!pool) return next();
        const free = freeAddresses.get(pool);
        if (!free)
          throw new AwsError('InsufficientAddressCapacity', `There are no available addresses in ${pool}`, 500);
        const result = await next();
        freeAddresses.set(pool, free - 1);
        poolOfAddress.set(text(result, 'allocationId') ?? '', pool);
        return result;
      },
      'ec2:ReleaseAddress': async ({ params }, next) => {
        const result = await next();
        const pool = poolOfAddress.get(text(params, 'AllocationId') ?? '');
        if (pool) freeAddresses.set(pool, (freeAddresses.get(pool) ?? 0) + 1);
        return result;
      },
    },
  };
};
