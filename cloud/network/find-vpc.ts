import type { Vpc as AwsVpc } from '@aws-sdk/client-ec2';
import type { Aws } from '../account/aws.ts';
import type { Lookup } from '../account/lookup.ts';
import { clusterTag, type Ownership, ownership } from '../tags.ts';
import { vpcsById, vpcsByTag } from './lookups.ts';
import type { NetworkScope } from './scope.ts';

export const vpcNote = 'vpc';

export interface FoundVpc {
  /** The VPC that the cluster is tied to, even while AWS does not show it. */
  id: string | undefined;
  vpc: AwsVpc | undefined;
  ownership: Ownership | undefined;
  managed: boolean;
  /** Every VPC that was made for a cluster of this name. */
  named: AwsVpc[];
}

/** For the steps that work inside the VPC. Those that change it keep the answer current. */
export function findVpc(aws: Aws, scope: NetworkScope): Promise<FoundVpc> {
  return observeVpc(aws.remembered(), scope);
}

export async function observeVpc(aws: Aws, { owner, spec, notes }: NetworkScope): Promise<FoundVpc> {
  const named = await aws.read(vpcsByTag, clusterTag(owner.clusterName));
  const id = spec.vpc?.id || (notes.get(vpcNote) ?? named.find(({ Tags }) => ownership(owner, Tags) === 'ours')?.VpcId);
  const vpc = named.find(({ VpcId }) => VpcId === id) ?? (await aws.readAll(vpcsById, [id]))[0];
  const status = vpc && ownership(owner, vpc.Tags);
  const managed = status ? status === 'ours' || status === 'unclaimed' : notes.get(vpcNote) !== undefined;
  return { id, vpc, ownership: status, managed, named };
}

/** Sees nothing in a borrowed VPC, where CAPA tagged gateways as its own that were not. */
export async function readInManagedVpc<Item>(aws: Aws, scope: NetworkScope, lookup: Lookup<Item[]>): Promise<Item[]> {
  const { id, managed } = await findVpc(aws, scope);
  return managed ? aws.readAll(lookup, [id]) : [];
}
