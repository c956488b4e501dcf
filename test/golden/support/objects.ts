// Takes Kubernetes objects out of one API server and puts them into another.
import { type Kube, type KubeObject, ref } from '../../../sandbox/kube/client.ts';
import { trees } from '../../../sandbox/tree.ts';
import { type Golden, isDeleting } from './golden.ts';
import { siteLabel, type Site } from './site.ts';

export const providerKinds = [
  ...['AWSCluster', 'AWSManagedCluster', 'AWSManagedControlPlane', 'AWSMachinePool', 'AWSManagedMachinePool'],
  ...['AWSFargateProfile', 'AWSMachine', 'EKSConfig', 'NodeadmConfig'],
];
const journalAnnotation = 'capstan.cluster.x-k8s.io/journal';
const renewAtAnnotation = 'capstan.cluster.x-k8s.io/renew-at';

/** An EKS token is a signed URL of this run's gateway, and would soon run out anyway. */
function withSpentToken(secret: KubeObject): KubeObject {
  const { metadata, data } = secret;
  if (!metadata.annotations?.[renewAtAnnotation]) return secret;
  const spend = (value: string) => btoa(atob(value).replace(/k8s-aws-v1\.[\w-]+/g, 'k8s-aws-v1.spent'));
  return {
    ...secret,
    metadata: { ...metadata, annotations: { ...metadata.annotations, [renewAtAnnotation]: new Date(0).toISOString() } },
    data: Object.fromEntries(Object.entries(data!).map(([key, value]) => [key, spend(value)])),
  };
}

function portable(object: KubeObject): KubeObject {
  const { managedFields: _fields, resourceVersion: _version, ...metadata } = object.metadata;
  return withSpentToken({ ...object, metadata });
}

export async function dumpObjects({ kube, namespace }: Site, withEksWorkload: boolean): Promise<KubeObject[]> {
  const kinds = ['Cluster', 'MachinePool', 'Machine', ...providerKinds, 'Secret'];
  const lists = kinds.map((kind) => kube.list(kind, namespace, `!${siteLabel}`));
  lists.push(kube.list('Node', undefined, `${siteLabel}=${namespace}`));
  if (withEksWorkload) {
    const parts = [
      ref('ConfigMap', 'kube-system', 'aws-auth'),
      ref('ConfigMap', 'default', 'boilerplate-oidc-trust-policy'),
      ref('DaemonSet', 'kube-system', 'aws-node'),
    ];
    lists.push(Promise.all(parts.map((part) => kube.get(part))), kube.list('ENIConfig'));
  }
  return (await Promise.all(lists)).flat().map(portable);
}

/** Moves the times in a journal, as text or as seconds or milliseconds since the epoch. */
function shiftTimes(journal: string, ms: number): string {
  return journal
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => new Date(Date.parse(time) + ms).toISOString())
    .replace(/(?<=^|[":])\d{10}(\d{3})?(?=[",}])/g, (time, millis) => `${+time + Math.round(millis ? ms : ms / 1000)}`);
}

async function loadObject(kube: Kube, object: KubeObject, ownerUids: Map<string, string>, shiftMs: number) {
  const { uid, generation, deletionTimestamp, deletionGracePeriodSeconds: _grace, ...metadata } = object.metadata;
  metadata.ownerReferences &&= metadata.ownerReferences.map((owner) => ({
    ...owner,
    uid: ownerUids.get(String(owner.uid)) ?? owner.uid,
  }));
  const journal = metadata.annotations?.[journalAnnotation];
  if (journal) metadata.annotations = { ...metadata.annotations, [journalAnnotation]: shiftTimes(journal, shiftMs) };
  if (object.kind === 'DaemonSet') await kube.delete(object);
  let created = await kube.create({ ...object, metadata });
  ownerUids.set(uid!, created.metadata.uid!);
  if (deletionTimestamp) created = await kube.delete(created).then(() => kube.get(created));

  const status = structuredClone(object.status);
  if (!status) return;
  if (status.observedGeneration)
    status.observedGeneration = status.observedGeneration === generation ? created.metadata.generation : 0;
  // So that a condition which is up to date can only be the verdict of the manager under test.
  for (const condition of trees(status, 'conditions')) delete condition.observedGeneration;
  await kube.patchStatus(created, status);
}

/** As if the recorded manager had been killed just now, or in mid-delete an hour ago. No webhook may be installed yet, or it would edit them. */
export async function loadObjects({ kube }: Site, golden: Golden): Promise<void> {
  const shiftMs = Date.now() - golden.killedAt - (isDeleting(golden) ? 3_600_000 : 0);
  const ownerUids = new Map<string, string>();
  const waiting = new Set(golden.objects);
  const awaitsOwner = ({ metadata }: KubeObject) =>
    [...waiting].some((other) => metadata.ownerReferences?.some(({ uid }) => uid === other.metadata.uid));
  while (waiting.size > 0) {
    const next = [...waiting].filter((object) => !awaitsOwner(object));
    await Promise.all(next.map((object) => loadObject(kube, object, ownerUids, shiftMs)));
    for (const object of next) waiting.delete(object);
  }
}
