import {
  AssociateVpcCidrBlockCommand,
  DescribeVpcAttributeCommand,
  DisassociateVpcCidrBlockCommand,
  ModifyVpcAttributeCommand,
} from '@aws-sdk/client-ec2';
import { unless } from '../account/errors.ts';
import { singleLookup } from '../account/lookup.ts';
import { ec2 } from '../account/services.ts';
import { destroy, type Resource, resource, update } from '../engine/resource.ts';
import { canonicalBlock, contains } from './cidr.ts';
import { findVpc, observeVpc } from './find-vpc.ts';
import { subnetsByVpc } from './lookups.ts';
import type { NetworkScope, Vpc } from './scope.ts';
import { vpcCondition } from './vpc.ts';

const dnsAttributes = [
  { name: 'enableDnsSupport', field: 'EnableDnsSupport' },
  { name: 'enableDnsHostnames', field: 'EnableDnsHostnames' },
] as const;

const dnsLookups = dnsAttributes.map(({ name, field }) =>
  singleLookup(async (aws, VpcId) => {
    const reply = await unless(aws.send(ec2, new DescribeVpcAttributeCommand({ VpcId, Attribute: name })), 'not-found');
    return reply?.[field]?.Value;
  }),
);

/** Nodes register under their EC2 host names, which resolve only with both DNS attributes on. */
export function vpcDnsResource(scope: NetworkScope, vpc: Resource<Vpc>): Resource {
  return resource({
    id: 'vpc-dns',
    condition: vpcCondition,
    needs: { vpc },
    async observe(aws): Promise<(boolean | undefined)[]> {
      const { id, managed } = await findVpc(aws, scope);
      return id && managed ? Promise.all(dnsLookups.map((lookup) => aws.read(lookup, id))) : [];
    },
    diff(values, { vpc: { id } }) {
      if (values.includes(undefined)) return { waiting: { why: `${id} is not visible yet` } };
      // One at a time: host names cannot be turned on before DNS support is.
      const off = dnsAttributes[values.indexOf(false)];
      if (!off) return {};
      const command = new ModifyVpcAttributeCommand({ VpcId: id, [off.field]: { Value: true } });
      return { changes: [update(`turn on ${off.name} for ${id}`, (aws) => aws.send(ec2, command))] };
    },
  });
}

const associatedNote = 'associated-blocks';

/** Of a borrowed VPC, only the blocks that we associated are taken away again, unless its owner has subnets in them. */
export function secondaryBlocksResource(scope: NetworkScope, vpc: Resource<Vpc>): Resource {
  const listed = (scope.spec.vpc?.secondaryCidrBlocks ?? []).map(({ ipv4CidrBlock }) => ipv4CidrBlock);
  const noted = (): string[] => scope.notes.get(associatedNote)?.split(' ') ?? [];
  return resource({
    id: 'secondary-blocks',
    condition: { type: 'SecondaryCidrsReady', failedReason: 'SecondaryCidrReconciliationFailed' },
    needs: { vpc },
    async observe(aws) {
      const found = await observeVpc(aws, scope);
      const blocks = (found.vpc?.CidrBlockAssociationSet ?? []).filter(({ CidrBlockState }) =>
        ['associated', 'associating'].includes(CidrBlockState?.State ?? ''),
      );
      const subnets = await aws.readAll(subnetsByVpc, noted().length > 0 ? [found.id] : []);
      return { managed: found.managed, blocks, used: subnets.flatMap(({ CidrBlock }) => CidrBlock ?? []) };
    },
    diff({ blocks }, { vpc: { id, managed } }) {
      const wanted = [...new Set([...listed, ...(scope.cniCidrBlock ? [scope.cniCidrBlock] : [])].map(canonicalBlock))];
      const missing = wanted.filter((block) => !blocks.some(({ CidrBlock }) => CidrBlock === block));
      const busy = blocks.find(
        ({ CidrBlock = '', CidrBlockState }) => wanted.includes(CidrBlock) && CidrBlockState?.State === 'associating',
      );
      return {
        notes:
          managed || missing.length === 0 ? {} : { [associatedNote]: [...new Set([...noted(), ...missing])].join(' ') },
        changes: missing.map((CidrBlock) =>
          update(`associate ${CidrBlock} with ${id}`, (aws) =>
            aws.send(ec2, new AssociateVpcCidrBlockCommand({ VpcId: id, CidrBlock })),
          ),
        ),
        waiting: busy && { why: `${busy.CidrBlock} is being associated with ${id}` },
      };
    },
    remove: ({ managed, blocks, used }) => ({
      changes: blocks
        .filter(({ CidrBlock = '' }) => !managed && noted().includes(CidrBlock))
        .filter(({ CidrBlock = '' }) => !used.some((subnet) => contains(CidrBlock, subnet)))
        .map(({ CidrBlock, AssociationId }) =>
          destroy(`the VPC's block ${CidrBlock}`, (aws) =>
            aws.send(ec2, new DisassociateVpcCidrBlockCommand({ AssociationId })),
          ),
        ),
    }),
  });
}
