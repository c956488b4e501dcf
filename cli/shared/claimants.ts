// The objects of a management cluster that can own AWS resources.
import { ownerIdAnnotation } from '../../api/annotations.ts';
import type { AWSCluster } from '../../api/awscluster.ts';
import type { ContractReference } from '../../api/core.ts';
import type { ApiObject, ResourceType } from '../../api/kind.ts';
import * as types from '../../api/resources.ts';
import { parseProviderId } from '../../cloud/instances/lookups.ts';
import type { Surveyed } from '../../cloud/inventory/survey.ts';
import { addressOf } from '../../cloud/ownership/binding.ts';
import { clusterNameLabel, coreOwnerName } from '../../controllers/framework/metadata.ts';
import type { KubeClient } from '../../runtime/client.ts';
import { listIfKnown } from './kube.ts';

/** The fields that the commands read, of whichever kind. */
type AnySpec = Partial<AWSCluster['spec']> &
  Partial<Record<'eksClusterName' | 'eksNodegroupName' | 'profileName' | 'roleName' | 'providerID', string>>;

export type ClaimantObject = ApiObject<
  AnySpec,
  { dedicatedHost?: { id?: string }; conditions?: { type: string; status: string }[] }
>;

export interface Claimant {
  type: ResourceType<ClaimantObject>;
  object: ClaimantObject;
  namespace: string;
  address: string;
  ownerId: string | undefined;
  /** The name of its Cluster. */
  cluster: string;
  /** `<namespace>/<name>` of the Cluster, Machine or MachinePool that it serves. */
  parent: string;
}

/** Whether it owns a network, as opposed to nodes. */
export function isClusterLevel({ type }: Claimant): boolean {
  return type.kind in types.clusterKinds;
}

type Parents = Map<string, { name: string; cluster: string }>;

/** By the address that each refers to. Cluster API sets owner references only once a Cluster is not paused. */
async function listParents(client: KubeClient): Promise<Parents> {
  const [clusters = [], machines = [], pools = []] = await Promise.all([
    listIfKnown(client, types.clusters),
    listIfKnown(client, types.machines),
    listIfKnown(client, types.machinePools),
  ]);
  const parents: Parents = new Map();
  const add = ({ namespace, name }: ClaimantObject['metadata'], cluster: string, ref?: ContractReference): void => {
    if (ref) parents.set(addressOf(ref.kind, { namespace, name: ref.name }), { name, cluster });
  };
  for (const { metadata, spec } of clusters) {
    for (const ref of [spec?.infrastructureRef, spec?.controlPlaneRef]) add(metadata, metadata.name, ref);
  }
  for (const { metadata, spec } of machines) add(metadata, spec.clusterName, spec.infrastructureRef);
  for (const { metadata, spec } of pools) add(metadata, spec.clusterName, spec.template.spec.infrastructureRef);
  return parents;
}

function claimantOf(type: Claimant['type'], object: ClaimantObject, parents: Parents): Claimant {
  const { namespace = '', name, annotations, labels } = object.metadata;
  const address = addressOf(type.kind, object.metadata);
  const parent = parents.get(address);
  const named = (object.spec as { clusterName?: string }).clusterName ?? labels?.[clusterNameLabel];
  return {
    ...{ type, object, namespace, address },
    ownerId: annotations?.[ownerIdAnnotation] || undefined,
    cluster: parent?.cluster ?? coreOwnerName(object, 'Cluster') ?? named ?? name,
    parent: `${namespace}/${parent?.name ?? coreOwnerName(object, 'Machine') ?? name}`,
  };
}

export async function listClaimants(client: KubeClient): Promise<Claimant[]> {
  const parents = await listParents(client);
  const lists = (Object.values(types.ownerKinds) as Claimant['type'][]).map(async (type) =>
    ((await listIfKnown(client, type)) ?? []).map((each) =>
      claimantOf(type, { ...each, spec: each.spec ?? {} }, parents),
    ),
  );
  return (await Promise.all(lists)).flat();
}

/** Format 1 has no address, so there the id is enough. */
export function isBoundTo({ ownerId, address }: Claimant, resource: Surveyed): boolean {
  return ownerId !== undefined && resource.ownerId === ownerId && (resource.binding?.address ?? address) === address;
}

/** Whether an id in the object leads to the resource. */
export function names({ object: { spec, status } }: Claimant, { id, endpoint }: Surveyed): boolean {
  const ids = [spec.network?.vpc?.id, parseProviderId(spec.providerID ?? '')?.id, status?.dedicatedHost?.id];
  return ids.includes(id) || (!!endpoint && endpoint.toLowerCase() === spec.controlPlaneEndpoint?.host?.toLowerCase());
}
