import { ownerIdAnnotation } from '../../api/annotations.ts';
import type { ApiObject, ResourceType } from '../../api/kind.ts';
import * as types from '../../api/resources.ts';
import { parseProviderId } from '../../cloud/instances/lookups.ts';
import type { Claims } from '../../cloud/orphans/claims.ts';
import { clusterNameLabel, coreOwnerName } from '../../controllers/shared/metadata.ts';
import type { KubeClient } from '../../runtime/client.ts';
import { listIfKnown } from '../shared/kube.ts';

export type Claimant = ApiObject<
  { region?: string; eksClusterName?: string; providerID?: string },
  { dedicatedHost?: { id?: string } }
>;

const clusterTypes = [types.awsClusters, types.awsManagedControlPlanes];
const otherTypes = [types.awsMachines, types.awsMachinePools, types.awsManagedMachinePools, types.awsFargateProfiles];

async function listAll(clients: KubeClient[], kinds: ResourceType<unknown>[]): Promise<Claimant[]> {
  const lists = await Promise.all(clients.flatMap((client) => kinds.map((type) => listIfKnown(client, type))));
  return lists.flatMap((list) => list ?? []) as Claimant[];
}

export async function regionsInUse(clients: KubeClient[]): Promise<string[]> {
  return (await listAll(clients, clusterTypes)).flatMap(({ spec }) => spec.region || []);
}

export function listClaimants(clients: KubeClient[]): Promise<Claimant[]> {
  return listAll(clients, [...clusterTypes, ...otherTypes]);
}

function setOf(objects: Claimant[], valuesOf: (object: Claimant) => (string | undefined)[]): Set<string> {
  return new Set(objects.flatMap(valuesOf).filter((value) => value !== undefined));
}

export function claimsIn(region: string, objects: Claimant[]): Claims {
  const ofKind = ({ kind }: ResourceType<unknown>): Claimant[] => objects.filter((object) => object.kind === kind);
  // CAPA puts a cluster without a region into its own, which may be any.
  const clusters = clusterTypes.flatMap(ofKind).filter(({ spec }) => !spec.region || spec.region === region);
  const machines = ofKind(types.awsMachines);
  return {
    ownerIds: setOf(objects, ({ metadata }) => [metadata.annotations?.[ownerIdAnnotation]]),
    clusterNames: setOf(clusters, (object) => [
      coreOwnerName(object, 'Cluster') ?? object.metadata.labels?.[clusterNameLabel] ?? object.metadata.name,
      object.spec.eksClusterName,
    ]),
    resourceIds: setOf(machines, ({ spec, status }) => [
      parseProviderId(spec.providerID ?? '')?.id,
      status?.dedicatedHost?.id,
    ]),
    machines: new Map(
      machines.map((object) => [
        `${object.metadata.namespace}/${coreOwnerName(object, 'Machine') ?? object.metadata.name}`,
        Boolean(object.spec.providerID),
      ]),
    ),
    groupNames: setOf(ofKind(types.awsMachinePools), ({ metadata }) => [metadata.name]),
  };
}
