import {
  AssociateVpcCidrBlockCommand,
  DescribeVpcAttributeCommand,
  DisassociateVpcCidrBlockCommand,
  ModifyVpcAttributeCommand,
  type VpcAttributeName,
} from '@aws-sdk/client-ec2';
import { unless } from '../account/errors.ts';
import { type Lookup, singleLookup } from '../account/lookup.ts';
import { ec2 } from '../account/services.ts';
import { declarePart } from '../declarations/declaration.ts';
import { allow } from '../declarations/grants.ts';
import { apiCall, destroy, update } from '../engine/change.ts';
import { type Resource, resource } from '../engine/resource.ts';
import { words } from '../journal/codecs.ts';
import { entry, note } from '../journal/entry.ts';
import { isOfOtherNamespace } from '../ownership/owner.ts';
import { canonicalBlock, contains } from './cidr.ts';
import { findVpc, observeVpc } from './find-vpc.ts';
import { subnetsByVpc } from './lookups.ts';
import type { NetworkScope, Vpc } from './scope.ts';
import { vpcDeclaration } from './vpc.ts';

interface DnsAttribute {
  name: VpcAttributeName;
  field: 'EnableDnsSupport' | 'EnableDnsHostnames';
  lookup: Lookup<boolean | undefined>;
}

function dnsAttribute(name: DnsAttribute['name'], field: DnsAttribute['field']): DnsAttribute {
  const lookup = singleLookup(async (aws, VpcId) => {
    const reply = await unless(aws.send(ec2, new DescribeVpcAttributeCommand({ VpcId, Attribute: name })), 'not-found');
    return reply?.[field]?.Value;
  });
  return { name, field, lookup };
}

const dnsSupport = dnsAttribute('enableDnsSupport', 'EnableDnsSupport');
const dnsHostnames = dnsAttribute('enableDnsHostnames', 'EnableDnsHostnames');

/** Nodes register under their EC2 host names, which cannot be turned on before DNS support is. */
export function vpcDnsResource(scope: NetworkScope, vpc: Resource<Vpc>): Resource {
  return attributeResource(scope, dnsHostnames, { vpc, support: attributeResource(scope, dnsSupport, { vpc }) });
}

function attributeResource(
  scope: NetworkScope,
  { name, field, lookup }: DnsAttribute,
  needs: { vpc: Resource<Vpc>; support?: Resource },
): Resource {
  return resource({
    id: `vpc-${name}`,
    declaration: vpcDeclaration,
    needs,
    async observe(aws) {
      const { id, managed } = await findVpc(aws, scope);
      return id && managed ? aws.read(lookup, id) : true;
    },
    diff(isOn, { vpc: { id } }) {
      if (isOn === undefined) return { waiting: { why: `${id} is not visible yet` } };
      if (isOn) return {};
      const command = new ModifyVpcAttributeCommand({ VpcId: id, [field]: { Value: true } });
      return { changes: [update(`turn on ${name} for ${id}`, apiCall(ec2, command))] };
    },
  });
}

/** The blocks that we associated with a borrowed VPC. */
const associatedEntry = entry('associated-blocks', words);

const blocksDeclaration = declarePart(
  { type: 'SecondaryCidrsReady', failedReason: 'SecondaryCidrReconciliationFailed' },
  { core: [allow('ec2', 'AssociateVpcCidrBlock DisassociateVpcCidrBlock')] },
);

/** Of a borrowed VPC, only the blocks that we associated are taken away again, unless its owner has subnets in them. */
export function secondaryBlocksResource(scope: NetworkScope, vpc: Resource<Vpc>): Resource {
  const listed = (scope.spec.vpc?.secondaryCidrBlocks ?? []).map(({ ipv4CidrBlock }) => ipv4CidrBlock);
  const recorded = (): string[] => scope.journal.get(associatedEntry) ?? [];
  return resource({
    id: 'secondary-blocks',
    declaration: blocksDeclaration,
    needs: { vpc },
    async observe(aws) {
      const found = await observeVpc(aws, scope);
      const blocks = (found.vpc?.CidrBlockAssociationSet ?? []).filter(({ CidrBlockState }) =>
        ['associated', 'associating'].includes(CidrBlockState?.State ?? ''),
      );
      const subnets = await aws.readAll(subnetsByVpc, recorded().length > 0 ? [found.id] : []);
      const isAnothers = isOfOtherNamespace(scope.owner, found.vpc?.Tags);
      return { managed: found.managed, isAnothers, blocks, used: subnets.flatMap(({ CidrBlock }) => CidrBlock ?? []) };
    },
    diff({ blocks, isAnothers }, { vpc: { id, managed } }) {
      const wanted = [...new Set([...listed, ...(scope.cniCidrBlock ? [scope.cniCidrBlock] : [])].map(canonicalBlock))];
      const missing = wanted.filter((block) => !blocks.some(({ CidrBlock }) => CidrBlock === block));
      if (isAnothers && missing.length > 0) {
        const why = `${id} belongs to another namespace, whose cluster has to add the block ${missing.join(', ')}`;
        return { blocked: { why } };
      }
      const busy = blocks.find(
        ({ CidrBlock = '', CidrBlockState }) => wanted.includes(CidrBlock) && CidrBlockState?.State === 'associating',
      );
      return {
        notes:
          managed || missing.length === 0 ? [] : [note(associatedEntry, [...new Set([...recorded(), ...missing])])],
        changes: missing.map((CidrBlock) => {
          const command = new AssociateVpcCidrBlockCommand({ VpcId: id, CidrBlock });
          return update(`associate ${CidrBlock} with ${id}`, apiCall(ec2, command));
        }),
        waiting: busy && { why: `${busy.CidrBlock} is being associated with ${id}` },
      };
    },
    remove: ({ managed, isAnothers, blocks, used }) => ({
      changes: blocks
        .filter(({ CidrBlock = '' }) => !managed && !isAnothers && recorded().includes(CidrBlock))
        .filter(({ CidrBlock = '' }) => !used.some((subnet) => contains(CidrBlock, subnet)))
        .map(({ CidrBlock, AssociationId }) =>
          destroy(`the VPC's block ${CidrBlock}`, apiCall(ec2, new DisassociateVpcCidrBlockCommand({ AssociationId }))),
        ),
    }),
  });
}
