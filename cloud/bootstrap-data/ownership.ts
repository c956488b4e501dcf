// Decides whether stored bootstrap data belongs to a machine. Its journal and spec say where to look, but anyone in
// its namespace can make them point at another machine's data.
import type { Aws } from '../account/aws.ts';
import { unless } from '../account/errors.ts';
import { instancesByName, isEnding } from '../instances/lookups.ts';
import { namespaceOf } from '../ownership/binding.ts';
import { bindingIn, isOfOtherNamespace, namespaceIn, type Owner, ownership, owns } from '../ownership/owner.ts';
import { admitsCluster } from '../storage/bucket-state.ts';
import { clusterSuffix, keyPrefixes } from '../storage/keys.ts';
import { headObject } from '../storage/objects.ts';
import { chunkListing, listChunks, type ListedChunk } from './chunk-listing.ts';
import { chunkStores, type StoredChunks, type StoredData, type StoredObject } from './stored-data.ts';

export interface DataOwner {
  /** Of the AWSMachine. */
  name: string;
  /** `<namespace>/<name>` of the Cluster. */
  cluster: string;
  controlPlane: boolean;
  owner: Owner;
}

/** The key that CAPA and format 1 gave a machine's Ignition data. */
export function olderObjectKey({ controlPlane, name }: Pick<DataOwner, 'controlPlane' | 'name'>): string {
  return (controlPlane ? keyPrefixes.controlPlane : keyPrefixes.node) + name;
}

export function objectKey(machine: DataOwner): string {
  return olderObjectKey(machine) + clusterSuffix(machine.cluster);
}

/** Whether the name alone rules the chunks out: it is another namespace's, or not that of bootstrap data at all. */
export function hasForeignName({ cluster }: DataOwner, chunks: StoredChunks): boolean {
  if (!chunks.prefix.startsWith(chunkStores[chunks.backend].root)) return true;
  return (namespaceInName(chunks) ?? namespaceOf(cluster)) !== namespaceOf(cluster);
}

/** Names are `<root><namespace>/<UUID>`, in a shared launch with an index. CAPA's and format 1's have no namespace. */
function namespaceInName({ backend, prefix }: StoredChunks): string | undefined {
  return /^([a-z0-9-]+)\/[0-9a-f-]{36}(-\d+)?$/.exec(prefix.slice(chunkStores[backend].root.length))?.[1];
}

/** Capstan's names show the owner. Data from CAPA or format 1 must be looked up, and is not owned once gone. */
export function ownsData(aws: Aws, machine: DataOwner, data: StoredData): Promise<boolean> {
  return 'key' in data ? ownsObject(aws, machine, data) : ownsChunks(aws, machine, data);
}

/** CAPA tags data with the machine's name but no namespace, so it could be that of a like-named machine elsewhere. */
async function isNameUsedElsewhere(aws: Aws, { name, owner }: DataOwner): Promise<boolean> {
  const named = await aws.read(instancesByName, name);
  return named.some((instance) => !isEnding(instance) && isOfOtherNamespace(owner, instance.Tags));
}

async function ownsChunks(aws: Aws, machine: DataOwner, data: StoredChunks): Promise<boolean> {
  const isForeign = hasForeignName(machine, data);
  if (!isForeign && namespaceInName(data)) return true;
  const { owner, name, cluster } = machine;
  const all = await aws.read(chunkListing, '');
  const chunks = all.filter(({ backend, prefix }) => backend === data.backend && prefix === data.prefix);
  if (chunks.length === 0) return false;
  // `capstan adopt` can give them to a machine in another namespace, but cannot rename them.
  if (isForeign) return chunks.every(({ tags }) => bindingIn(tags)?.address === owner.address);
  if (chunks.every(({ tags }) => namespaceIn(tags) === namespaceOf(cluster))) return true;
  const isCapas = ({ tags }: ListedChunk): boolean => ownership(owner, tags) === 'unbound' && tags.Name === name;
  return chunks.every(isCapas) && !(await isNameUsedElsewhere(aws, machine));
}

async function ownsObject(aws: Aws, machine: DataOwner, { bucket, key }: StoredObject): Promise<boolean> {
  // A deletion can come after the Machine, which says whether it was of the control plane, is gone.
  const either = [true, false].map((controlPlane) => ({ ...machine, controlPlane }));
  if (either.map(objectKey).includes(key)) return true;
  if (!either.map(olderObjectKey).includes(key)) return false;
  const head = await unless(headObject(aws, bucket, key), 'denied');
  if (!head) return false;
  if (head.cluster) return head.cluster === machine.cluster;
  return (await admitsCluster(aws, bucket.name, machine.cluster)) && !(await isNameUsedElsewhere(aws, machine));
}

/** Whether the object exists, and Capstan put it for the machine's cluster. */
export async function isStoredFor(aws: Aws, { cluster }: DataOwner, { bucket, key }: StoredObject): Promise<boolean> {
  return (await unless(headObject(aws, bucket, key), 'denied'))?.cluster === cluster;
}

/** Searches AWS for the data of a machine that has lost its journal. */
export async function findData(
  aws: Aws,
  machine: DataOwner,
  bucket: StoredObject['bucket'] | undefined,
): Promise<StoredData | undefined> {
  const all = await listChunks(aws);
  const [last] = all.filter(({ tags }) => owns(machine.owner, tags)).sort((a, b) => b.index - a.index);
  if (last) return { backend: last.backend, prefix: last.prefix, count: last.index + 1 };
  if (!bucket) return undefined;
  for (const key of [objectKey(machine), olderObjectKey(machine)]) {
    if (await isStoredFor(aws, machine, { bucket, key })) return { bucket, key };
  }
  return undefined;
}
