import { text, texts, trees, type Tree } from '../../tree.ts';
import { isGone, type Ec2Kind } from '../ec2/kinds.ts';
import { AwsError } from '../errors.ts';
import type { Model } from '../model.ts';

function violation(message: string): AwsError {
  return new AwsError('DependencyViolation', message);
}

function mentions(items: Tree[], id: string | undefined, ...paths: string[]): boolean {
  return items.some((item) => paths.some((path) => texts(item, path).includes(id ?? '')));
}

/** What keeps a VPC from being deleted, and where it names the VPC. */
const vpcParts: [Ec2Kind, string][] = [
  ['subnet', 'vpcId'],
  ['security-group', 'vpcId'],
  ['internet-gateway', 'attachmentSet.vpcId'],
  ['egress-only-internet-gateway', 'attachmentSet.vpcId'],
  ['carrier-gateway', 'vpcId'],
  ['vpc-endpoint', 'vpcId'],
];

/** Refuses to remove what is still in use. */
export const dependencies: Model = (region) => {
  /** In AWS, load balancers hold their subnets and groups through network interfaces; in moto they have none. */
  async function balancers(): Promise<Tree[]> {
    const found: Tree[] = [];
    for (const service of ['elb', 'elbv2'] as const) {
      const reply = region.used.has(service) ? await region.call(service, 'DescribeLoadBalancers') : {};
      found.push(...trees(reply, 'LoadBalancers'), ...trees(reply, 'LoadBalancerDescriptions'));
    }
    return found;
  }

  async function users(): Promise<Tree[]> {
    return [...(await region.list('network-interface')), ...(await balancers())];
  }

  return {
    handlers: {
      'ec2:DeleteSubnet': async ({ params }, next) => {
        const id = text(params, 'SubnetId');
        if (mentions(await users(), id, 'subnetId', 'Subnets', 'AvailabilityZones.SubnetId')) {
          throw violation(`The subnet '${id}' has dependencies and cannot be deleted.`);
        }
        const result = await next();
        for (const association of trees(await region.list('route-table'), 'associationSet')) {
          if (association.subnetId !== id) continue;
          await region.moto('ec2', 'DisassociateRouteTable', { AssociationId: association.routeTableAssociationId });
        }
        return result;
      },

      'ec2:DeleteSecurityGroup': async ({ params }, next) => {
        const id = text(params, 'GroupId');
        if ((await region.find('security-group', id))?.groupName === 'default') {
          throw new AwsError(
            'CannotDelete',
            `the specified group: "${id}" name: "default" cannot be deleted by a user`,
          );
        }
        const foreignRules = (await region.list('security-group-rule')).filter(({ groupId }) => groupId !== id);
        const paths = ['referencedGroupInfo.groupId', 'groupSet.groupId', 'SecurityGroups'];
        if (mentions([...foreignRules, ...(await users())], id, ...paths))
          throw violation(`resource ${id} has a dependent object`);
        return next();
      },

      'ec2:DetachInternetGateway': async ({ params }, next) => {
        const id = text(params, 'VpcId');
        const exposed = (await users()).filter(
          (user) => text(user, 'association.publicIp') ?? user.Scheme === 'internet-facing',
        );
        if (!mentions(exposed, id, 'vpcId', 'VpcId', 'VPCId')) return next();
        const advice = 'Please unmap those public address(es) before detaching the gateway.';
        throw violation(`Network ${id} has some mapped public address(es). ${advice}`);
      },

      'ec2:DeleteVpc': async ({ params }, next) => {
        const id = text(params, 'VpcId');
        for (const [kind, path] of vpcParts) {
          const parts = (await region.list(kind)).filter((part) => !isGone(part) && part.groupName !== 'default');
          if (mentions(parts, id, path)) throw violation(`The vpc '${id}' has dependencies and cannot be deleted.`);
        }
        return next();
      },

      'ec2:ReleaseAddress': async ({ params }, next) => {
        const address = await region.find('address', text(params, 'AllocationId'));
        if (!text(address, 'associationId')) return next();
        throw new AwsError('InvalidIPAddress.InUse', `Address ${text(address, 'publicIp')} is in use.`);
      },

      'ec2:DeleteNetworkInterface': async ({ params }, next) => {
        const id = text(params, 'NetworkInterfaceId');
        if ((await region.find('network-interface', id))?.status !== 'in-use') return next();
        throw new AwsError('InvalidNetworkInterface.InUse', `Interface: [${id}] in use.`);
      },
    },
  };
};
