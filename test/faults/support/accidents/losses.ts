// Accidents in which objects lose what Capstan has stored on them.
import { expect } from 'vitest';
import { journalAnnotation } from '../../../../api/annotations.ts';
import { parseJournal } from '../../../../api/journal.ts';
import { keyOf } from '../../../../sandbox/core/cache.ts';
import type { KubeObject } from '../../../../sandbox/kube/client.ts';
import { merge } from '../../../../sandbox/tree.ts';
import { owningKinds } from '../../../envtest/support/estates.ts';
import { Scenario } from '../../../envtest/support/index.ts';
import { allInstances, tagsOf } from '../../../envtest/support/machines.ts';
import { allSettled } from '../scenarios.ts';
import { createAll, isOwning, lose, overwrite, stored, watched } from './objects.ts';
import type { Accident, Scene, Site } from './scene.ts';
import { removeDroppedTags } from './tags.ts';

/** All of a cluster's objects, or one that owns resources. Core would take one that is lost in a deletion for deleted. */
function victims({ moment, oneOf, note }: Scene, objects: KubeObject[]): KubeObject[] {
  const all = objects.filter(({ kind }) => kind !== 'Secret');
  if (moment === 'delete' || oneOf([true, false], 'all')) return all;
  const one = oneOf(all.filter(isOwning), 'victim');
  note(`only ${keyOf(one)}`);
  return [one];
}

/** Nobody deletes an object that has yet to find its resources, so a deletion goes back no further than the edit. */
function earlierBackup({ backups, moment, oneOf, note }: Scene): KubeObject[] {
  const usable = backups.filter(({ stage }) => moment !== 'delete' || stage === 'edit');
  const backup = oneOf(usable, 'backup');
  note(`from write ${backups.indexOf(backup)}, in ${backup.stage}`);
  return backup.objects;
}

/**
 * A bucket, and an instance of a shared launch, get their owner's tag in a second call. Bootstrap data is found by way
 * of its machine's instance. Until then only the journal leads to them.
 */
async function awsShowsEveryOwner({ tenant, calls, quiet }: Site): Promise<boolean> {
  await quiet();
  const writes = calls().filter(({ action }) => ['CreateBucket', 'PutBucketTagging'].includes(action));
  const latest = new Map(writes.map(({ params, action }) => [params.Bucket, action]));
  const instances = (await allInstances(tenant)).filter(({ State }) => ['pending', 'running'].includes(State.Name));
  const owners = instances.map((each) => String(tagsOf(each)['capstan:owner-id']));
  const lacksInstance = ({ metadata: { name, annotations } }: KubeObject): boolean =>
    'data' in (parseJournal(annotations?.[journalAnnotation])?.entries ?? {}) &&
    !owners.some((owner) => owner.endsWith(`@${tenant.namespace}/AWSMachine/${name}`));
  return (
    ![...latest.values()].includes('CreateBucket') &&
    !owners.some((owner) => owner.startsWith('@')) &&
    !watched(tenant).some(lacksInstance)
  );
}

function whileManagerIsDown({ site }: Scene, work: () => Promise<void>): Promise<void> {
  return site.replicas[0].whileDown(work);
}

/** Loses objects, and then runs `bringBack`. The manager either goes down with them, or watches it happen. */
async function loseAnd(scene: Scene, objects: KubeObject[], bringBack: () => Promise<void>, mustStop = false) {
  const { site, tenant, oneOf, note, releaseReplies } = scene;
  if (mustStop || oneOf([true, false], 'manager'))
    return whileManagerIsDown(scene, () => lose(tenant, objects).then(bringBack));
  note('under a running manager');
  await lose(tenant, objects);
  releaseReplies();
  await site.quiet();
  await bringBack();
}

export const lost: Accident = {
  name: 'lost and applied again',
  isPossible: awsShowsEveryOwner,
  async happen(scene) {
    const { site, tenant, moment } = scene;
    const { sandbox, namespace, region, user } = tenant;
    const objects = victims(scene, await stored(tenant));
    const applyAgain = () =>
      loseAnd(scene, objects, async () => {
        await removeDroppedTags(scene);
        await createAll(tenant, user.manifests);
      });
    if (moment !== 'delete') return applyAgain();
    // Git knows nothing of the deletion, so the cluster comes back, and the user deletes it again.
    await site.rebuild(async () => {
      await applyAgain();
      scene.releaseReplies();
      await allSettled(new Scenario(sandbox, namespace, region), ...owningKinds);
    });
    await sandbox.kube.delete(tenant.ref('Cluster', 'test'));
  },
};

export const restored: Accident = {
  name: 'restored from a backup',
  isPossible: awsShowsEveryOwner,
  async happen(scene) {
    const { tenant, moment } = scene;
    const { sandbox, user } = tenant;
    const [backup, before] = [earlierBackup(scene), await stored(tenant)];
    const staying = before.filter(({ metadata }) => !metadata.deletionTimestamp).map(keyOf);
    const restore = async (): Promise<void> => {
      await removeDroppedTags(scene);
      await createAll(tenant, [...backup.map((each) => user.withEdits(each)), ...user.manifests]);
      if (moment !== 'delete') return;
      for (const object of backup.filter((each) => each.kind !== 'Secret' && !staying.includes(keyOf(each))))
        await sandbox.kube.delete(object);
    };
    await loseAnd(scene, victims(scene, before), restore, moment === 'delete');
  },
};

export const rolledBack: Accident = {
  name: 'rolled back in etcd',
  isPossible: awsShowsEveryOwner,
  happen: (scene) =>
    whileManagerIsDown(scene, async () => {
      const { sandbox, user } = scene.tenant;
      await removeDroppedTags(scene);
      for (const old of earlierBackup(scene).filter(isOwning)) {
        const { spec, status, metadata } = user.withEdits(old);
        await overwrite(sandbox.kube, old, (live) => ({
          ...{ ...live, spec, status },
          metadata: { ...live.metadata, annotations: metadata.annotations, finalizers: metadata.finalizers },
        }));
      }
    }),
};

export const wipedPastWebhooks: Accident = {
  name: 'annotations wiped past the webhooks',
  isPossible: awsShowsEveryOwner,
  happen: (scene) =>
    whileManagerIsDown(scene, async () => {
      const { tenant } = scene;
      await removeDroppedTags(scene);
      const wipe = (live: KubeObject) => merge(live, { metadata: { annotations: null } }) as KubeObject;
      for (const object of victims(scene, await stored(tenant)).filter(isOwning))
        expect((await overwrite(tenant.sandbox.kube, object, wipe))?.metadata.annotations).toBeUndefined();
    }),
};
