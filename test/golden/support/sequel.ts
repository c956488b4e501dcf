// What follows a golden's moment. The recorded manager and the one under test go through the same.
import { expect } from 'vitest';
import { defaultSettings } from '../../../sandbox/gateway/settings.ts';
import { eventually } from '../../../sandbox/wait.ts';
import { condition, summary } from '../../envtest/support/conditions.ts';
import { allInstances } from '../../envtest/support/machines.ts';
import type { AwsStep } from './aws-log.ts';
import { providerKinds } from './objects.ts';
import type { Site } from './site.ts';

export async function providerObjects({ kube, namespace }: Site) {
  return (await Promise.all(providerKinds.map((kind) => kube.list(kind, namespace)))).flat();
}

/** Lets AWS finish what it was doing, once the manager has had the chance to act wrongly on the unfinished state. */
export async function endHolds(site: Site, steps: AwsStep[]): Promise<void> {
  const holds = steps.flatMap((step) => ('hold' in step ? step.hold : []));
  if (holds.length === 0) return;
  await eventually(() => site.aws.calls({ service: 'ec2' }).length + site.aws.calls({ service: 'eks' }).length > 2);
  await site.untilWritesEnd(3000);
  site.aws.configure(Object.fromEntries(holds.map((hold) => [hold, defaultSettings[hold]])));
  await site.aws.finishWaits();
}

/** Waits until every object is Ready, and has nothing under way. */
export async function untilReady(site: Site): Promise<void> {
  const check = async () => {
    const unready = (await providerObjects(site)).filter((object) => {
      const ready = condition(object, 'Ready');
      const isCurrent = ready?.status === 'True' && ready.observedGeneration === object.metadata.generation;
      return !isCurrent || object.metadata.deletionTimestamp || /UpToDate=/.test(summary(object));
    });
    expect(unready.map(summary)).toEqual([]);
  };
  await eventually(check, { interval: 1000 });
}

/** Equal for two managers that made the same things and ran the same rolls, whatever ids came of it. */
export async function census(site: Site): Promise<Record<string, unknown>> {
  const { autoScaling, eks } = site.aws;
  const result = { 'instances ever': (await allInstances(site)).length };
  for (const { kind, id } of await site.resources()) {
    result[kind] = (result[kind] ?? 0) + 1;
    if (kind === 'auto-scaling-group' && !id.startsWith('eks-')) {
      const { InstanceRefreshes } = await autoScaling.describeInstanceRefreshes({ AutoScalingGroupName: id });
      result[`rolls of ${id}`] = InstanceRefreshes.map(({ Status }) => Status);
    }
    if (kind !== 'eks-cluster') continue;
    const { cluster } = await eks.describeCluster({ name: id });
    result[id] = [cluster.status, cluster.version];
    result['Fargate profiles'] = (await eks.listFargateProfiles({ clusterName: id })).fargateProfileNames.length;
    for (const nodegroupName of (await eks.listNodegroups({ clusterName: id })).nodegroups) {
      const { nodegroup } = await eks.describeNodegroup({ clusterName: id, nodegroupName });
      result[nodegroupName] = [nodegroup.status, nodegroup.version, nodegroup.launchTemplate?.version ?? null];
    }
  }
  return result;
}

/** Deletes the cluster, unless that has begun, and waits until all its objects are gone. */
export async function deleteEverything(site: Site): Promise<void> {
  // Only Kubernetes' garbage collector would delete these with their Cluster, and none runs here.
  for (const profile of await site.kube.list('AWSFargateProfile', site.namespace)) await site.kube.delete(profile);
  await site.kube.delete(site.ref('Cluster', 'test'));
  await eventually(async () => expect((await providerObjects(site)).map(summary)).toEqual([]), { interval: 1000 });
}
