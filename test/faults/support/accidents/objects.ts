// What backup tools, etcd and a forced delete do to the objects of a namespace.
import { keyOf } from '../../../../sandbox/core/cache.ts';
import { ignoring, type Kube, type KubeObject, type Ref } from '../../../../sandbox/kube/client.ts';
import type { Sandbox } from '../../../../sandbox/sandbox.ts';
import { merge, text, type Tree, trees } from '../../../../sandbox/tree.ts';
import { eventually } from '../../../../sandbox/wait.ts';
import { owningKinds } from '../../../envtest/support/estates.ts';
import type { Tenant } from '../tenant.ts';

/** Owners come before what they own. */
const allKinds = ['Cluster', 'Machine', 'MachinePool', ...owningKinds, 'AWSManagedCluster', 'NodeadmConfig', 'Secret'];
const pastWebhooks = 'past-webhooks';

export const isOwning = ({ kind }: Ref): boolean => owningKinds.includes(kind);

/** As the watches last showed them, which costs no request. */
export function watched({ sandbox, namespace }: Tenant): KubeObject[] {
  const all = allKinds.flatMap((kind) => sandbox.core.cache.list(kind));
  return all.filter(({ metadata }) => metadata.namespace === namespace);
}

export const isNetworked = ({ kind }: Ref): boolean => ['AWSCluster', 'AWSManagedControlPlane'].includes(kind);

export function namesItsVpc({ tenant }: { tenant: Tenant }): boolean {
  return watched(tenant).some((object) => isNetworked(object) && text(object, 'spec.network.vpc.id'));
}

export async function stored({ sandbox, namespace }: Tenant): Promise<KubeObject[]> {
  return (await Promise.all(allKinds.map((kind) => sandbox.kube.list(kind, namespace)))).flat();
}

/** Lets `overwrite` go round the webhooks, as a restore of etcd does. */
export async function openWayPastWebhooks({ kube }: Sandbox): Promise<void> {
  const expression = `!has(request.options.fieldManager) || request.options.fieldManager != '${pastWebhooks}'`;
  for (const kind of ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration']) {
    for (const configuration of await kube.list(kind)) {
      const webhooks = trees(configuration, 'webhooks').map((webhook) => ({
        ...webhook,
        matchConditions: [...trees(webhook, 'matchConditions'), { name: pastWebhooks, expression }],
      }));
      await kube.patch(configuration, { webhooks });
    }
  }
}

type Rewrite = (live: KubeObject) => KubeObject;

/** Puts another object in the place of a stored one, as `kubectl replace` does. Undefined if it is gone. */
export async function replace(kube: Kube, target: Ref, rewrite: Rewrite, suffix = ''): Promise<KubeObject | undefined> {
  for (;;) {
    const live = await kube.find(target);
    if (!live) return undefined;
    const object = merge(rewrite(live), { metadata: { resourceVersion: live.metadata.resourceVersion } });
    const reply = await kube.send('PUT', kube.path(live) + suffix, object).catch(ignoring(404, 409));
    if (reply) return JSON.parse(reply);
  }
}

/** The same with its status, and unseen by any webhook. */
export async function overwrite(kube: Kube, target: Ref, rewrite: Rewrite): Promise<KubeObject | undefined> {
  const written = await replace(kube, target, rewrite, `?fieldManager=${pastWebhooks}`);
  await replace(kube, target, rewrite, `/status?fieldManager=${pastWebhooks}`);
  return written;
}

/** Removes objects without their finalizers running, and the Secrets that they own. */
export async function lose(tenant: Tenant, objects: Ref[]): Promise<void> {
  const { kube, core } = tenant.sandbox;
  // The pause keeps controllers from putting the finalizer back.
  const metadata = { annotations: { 'cluster.x-k8s.io/paused': '' } };
  for (const object of objects) await kube.patch(object, { metadata }).catch(ignoring(404));
  const isPaused = (object: Ref) => core.cache.get(object)?.metadata.annotations?.['cluster.x-k8s.io/paused'] === '';
  await eventually(() => objects.every((object) => !core.cache.get(object) || isPaused(object)));
  const remove = async (object: Ref): Promise<void> => {
    await kube.patch(object, { metadata: { finalizers: null } }).catch(ignoring(404));
    await kube.delete(object);
  };
  await Promise.all(objects.map(remove));
  const isLost = (owner: Tree) =>
    objects.some(({ kind, metadata }) => owner.kind === kind && owner.name === metadata.name);
  for (const secret of await kube.list('Secret', tenant.namespace))
    if (secret.metadata.ownerReferences?.some(isLost)) await remove(secret);
  await eventually(() => objects.every((object) => !core.cache.get(object)));
}

/** Creates those that are missing. Like `clusterctl move`, it drops status and points owner references at the new uids. */
export async function createAll(tenant: Tenant, objects: KubeObject[]): Promise<void> {
  const { sandbox, namespace } = tenant;
  const uids = new Map((await stored(tenant)).map((each) => [keyOf(each), each.metadata.uid]));
  const uidOf = (kind: unknown, name: unknown) => uids.get(keyOf(tenant.ref(String(kind), String(name))));
  for (const object of objects.toSorted((a, b) => allKinds.indexOf(a.kind) - allKinds.indexOf(b.kind))) {
    const { name, labels, annotations, finalizers } = object.metadata;
    if (uidOf(object.kind, name)) continue;
    const owners = object.metadata.ownerReferences?.map((owner) => ({ ...owner, uid: uidOf(owner.kind, owner.name) }));
    const ownerReferences = owners?.filter(({ uid }) => uid);
    const metadata = { namespace, name, labels, annotations, finalizers, ownerReferences };
    // A controller may be quicker to make a Secret again.
    const created = await sandbox.kube.create({ ...object, metadata, status: undefined }).catch(ignoring(409));
    if (created) uids.set(keyOf(created), created.metadata.uid);
  }
  await tenant.findNodesAgain();
}
