import { beforeAll, expect } from 'vitest';
import { adoptAnnotation, deletionPolicyAnnotation, deletionProtectionAnnotation } from '../../api/annotations.ts';
import { pausedAnnotation } from '../../controllers/framework/metadata.ts';
import { createProfile, readyNodePool, regionalInventory, settled } from './support/eks-nodes.ts';
import { readyEks } from './support/eks.ts';
import { clusterObjects, eventually, useSandbox } from './support/index.ts';
import { launch, liveInstances, readyCluster } from './support/machines.ts';
import { Pool } from './support/pools.ts';

const gates = 'EKSFargate=true,EKSEnableIAM=true,MachinePoolMachines=true';
const harness = useSandbox({ manager: { flags: [`--feature-gates=${gates}`] } });
const { test } = harness;
beforeAll(() => harness.sandbox().eks.share());

const annotate = ({ kube }, object, key, value) => kube.patch(object, { metadata: { annotations: { [key]: value } } });
const retain = (scenario, object) => annotate(scenario, object, deletionPolicyAnnotation, 'retain');
const protect = (scenario, object, value = 'true') => annotate(scenario, object, deletionProtectionAnnotation, value);
const held = (text) => ({ reason: 'DeletionProtected', message: expect.stringContaining(text) });

async function expectNothingLost(scenario, act) {
  await scenario.quiet();
  const before = await regionalInventory(scenario);
  scenario.forget();
  await act();
  expect(scenario.aws.writes()).toEqual([]);
  expect(await regionalInventory(scenario)).toEqual(before);
}

/** A ready pool of two, and the names of its Machines. */
async function poolWithMachines(scenario) {
  const pool = await new Pool(scenario, 'pool').start();
  const names = (await pool.inState('InService', 2)).map((id) => `pool-${id}`);
  for (const name of names) {
    await scenario.ready(scenario.ref('AWSMachine', name));
    await scenario.until(scenario.ref('AWSMachine', name), ({ metadata }) => metadata.ownerReferences.length === 2);
  }
  return { pool, names };
}

test.concurrent.for(['Cluster', 'AWSCluster'])(
  'retain on the %s keeps all of a deleted cluster, but not a machine that is scaled down',
  async (kind, { scenario }) => {
    await readyCluster(scenario);
    const [, surplus] = await Promise.all([
      launch(scenario, 'first', { controlPlane: true }),
      launch(scenario, 'surplus'),
      poolWithMachines(scenario),
    ]);
    await retain(scenario, scenario.ref(kind, 'test'));
    await scenario.delete(surplus.machine);
    expect(await liveInstances(scenario)).toHaveLength(3);
    await expectNothingLost(scenario, () => scenario.delete(scenario.ref('Cluster', 'test')));
  },
);

test.concurrent('a retained control plane waits until its profile has seen the policy', async ({ scenario }) => {
  const eks = await readyEks(scenario);
  const [nodes, profile] = [await readyNodePool(scenario, eks, 'nodes'), await createProfile(scenario, 'jobs')];
  await settled(scenario, profile);
  await eks.settled();
  for (const object of [nodes.pool, profile, eks.controlPlane]) {
    await protect(scenario, object);
    await expect(scenario.kube.delete(object)).rejects.toThrow('protected from deletion');
    await protect(scenario, object, null);
  }
  await retain(scenario, eks.controlPlane);
  await annotate(scenario, profile, 'cluster.x-k8s.io/paused', '');
  await expectNothingLost(scenario, async () => {
    await scenario.kube.delete(eks.cluster);
    await scenario.condition(eks.controlPlane, 'Ready', { message: expect.stringContaining('AWSFargateProfiles') });
    await annotate(scenario, profile, 'cluster.x-k8s.io/paused', null);
    for (const object of [eks.cluster, nodes.pool, profile]) await scenario.gone(object);
  });
  expect((await nodes.describe()).status).toBe('ACTIVE');
});

test.concurrent(
  'an AWSCluster that is pruned under a protected Cluster can be retained and applied again',
  async ({ scenario }) => {
    const awsCluster = await readyCluster(scenario);
    await launch(scenario, 'first', { controlPlane: true });
    await protect(scenario, scenario.ref('Cluster', 'test'));
    await expectNothingLost(scenario, async () => {
      await scenario.kube.delete(awsCluster);
      await scenario.condition(awsCluster, 'Ready', held(`AWSCluster test with ${deletionPolicyAnnotation}=retain`));
      await retain(scenario, awsCluster);
      await scenario.gone(awsCluster);
    });

    const before = await regionalInventory(scenario);
    const { namespace, region } = scenario;
    const metadata = { annotations: { [adoptAnnotation]: 'true' } };
    const spec = { network: { vpc: { availabilityZoneUsageLimit: 1 } } };
    await scenario.create(clusterObjects({ namespace, region, name: 'test', metadata, spec })[1]);
    await scenario.condition(awsCluster, 'Ready');
    expect((await scenario.ready(awsCluster)).spec.controlPlaneEndpoint).toEqual(awsCluster.spec.controlPlaneEndpoint);
    expect(await regionalInventory(scenario)).toEqual(before);
  },
);

test.concurrent(
  'the way back from a deleted Cluster with a protected AWSCluster loses nothing',
  async ({ scenario }) => {
    const [cluster, awsCluster] = [scenario.ref('Cluster', 'test'), await readyCluster(scenario)];
    const { awsMachine } = await launch(scenario, 'first', { controlPlane: true });
    await protect(scenario, awsCluster);
    await expectNothingLost(scenario, async () => {
      await scenario.kube.delete(cluster);
      const advice = `annotate Cluster test with ${deletionPolicyAnnotation}=retain, only then remove the protection`;
      await scenario.condition(awsMachine, 'Ready', held(advice));
      await retain(scenario, cluster);
      await protect(scenario, awsCluster, null);
      await scenario.gone(cluster);
    });
  },
);

test.concurrent(
  'a retained machine goes without a call, and an unknown policy holds a deletion',
  async ({ scenario }) => {
    const [cluster, awsCluster] = [scenario.ref('Cluster', 'test'), await readyCluster(scenario)];
    const { machine, awsMachine } = await launch(scenario, 'worker');
    await retain(scenario, awsMachine);
    await annotate(scenario, cluster, deletionPolicyAnnotation, 'keep');
    await expectNothingLost(scenario, async () => {
      await scenario.delete(machine);
      await scenario.kube.delete(cluster);
      const message = expect.stringContaining('on Cluster test to retain or delete');
      await scenario.condition(awsCluster, 'Ready', { reason: 'InvalidDeletionPolicy', message });
    });
    const InstanceIds = (await liveInstances(scenario)).map(({ InstanceId }) => InstanceId);
    await scenario.aws.ec2.terminateInstances({ InstanceIds });
    await annotate(scenario, cluster, deletionPolicyAnnotation, 'delete');
    await scenario.gone(cluster);
    expect((await scenario.aws.ec2.describeVpcs({})).Vpcs.filter(({ IsDefault }) => !IsDefault)).toEqual([]);
  },
);

test.concurrent.for(['MachinePool', 'AWSMachinePool'])(
  "retain on the %s keeps the instances of the pool's machines",
  async (kind, { scenario }) => {
    await readyCluster(scenario);
    const { pool, names } = await poolWithMachines(scenario);
    await retain(scenario, scenario.ref(kind, 'pool'));
    await expectNothingLost(scenario, async () => {
      await pool.delete();
      for (const name of names) await scenario.gone(scenario.ref('AWSMachine', name));
    });
  },
);

test.concurrent("a retained pool's Machine that is still draining spares the pool's heir", async ({ scenario }) => {
  const { kube } = scenario;
  await readyCluster(scenario);
  const { pool, names } = await poolWithMachines(scenario);
  const [draining] = names.map((name) => scenario.ref('AWSMachine', name));
  const instanceIds = await pool.instanceIds();
  await annotate(scenario, draining, pausedAnnotation, 'true');
  await retain(scenario, pool.ref);
  await pool.delete();
  const { metadata } = await scenario.until(draining, (each) => each.metadata.deletionTimestamp);
  // Timestamps have whole seconds.
  await eventually(() => Date.now() > Date.parse(metadata.deletionTimestamp) + 1000);

  await kube.delete(scenario.ref('Secret', 'pool'));
  await annotate(scenario, scenario.ref('Cluster', 'test'), adoptAnnotation, 'true');
  await new Pool(scenario, 'pool').start();
  await annotate(scenario, draining, pausedAnnotation, null);
  await eventually(async () => (await kube.get(draining))?.metadata.uid !== metadata.uid);
  expect(scenario.aws.calls({ action: 'TerminateInstanceInAutoScalingGroup' })).toEqual([]);
  expect(await pool.instanceIds()).toEqual(instanceIds);
});

test.concurrent(
  'a protected pool loses no instance with its MachinePool, though one can be replaced',
  async ({ scenario }) => {
    const { kube } = scenario;
    await readyCluster(scenario);
    const { pool, names } = await poolWithMachines(scenario);
    const [replaced, kept] = names;
    await protect(scenario, pool.ref);
    await scenario.delete(scenario.ref('Machine', replaced));
    await eventually(async () => expect(await pool.instanceIds()).not.toContain(replaced.slice('pool-'.length)));
    await pool.inState('InService', 2);

    await expect(kube.delete(pool.ref)).rejects.toThrow('protected from deletion');
    await expectNothingLost(scenario, async () => {
      await kube.delete(pool.owner);
      // As the garbage collector does in a foreground deletion.
      await kube.delete(scenario.ref('Machine', kept));
      await scenario.condition(scenario.ref('AWSMachine', kept), 'Ready', held('from AWSMachinePool pool'));
    });
    await protect(scenario, pool.ref, null);
    await scenario.gone(pool.owner);
    expect(await pool.leftovers()).toEqual([]);
  },
);

test.concurrent(
  'a protected MachinePool cannot be deleted, and holds its pruned AWSMachinePool',
  async ({ scenario }) => {
    await readyCluster(scenario);
    const { pool } = await poolWithMachines(scenario);
    await protect(scenario, pool.owner);
    await expect(scenario.kube.delete(pool.owner)).rejects.toThrow('protected from deletion');
    await expectNothingLost(scenario, async () => {
      await scenario.kube.delete(pool.ref);
      await pool.condition('Ready', held('from MachinePool pool'));
      await retain(scenario, pool.ref);
      await scenario.gone(pool.ref);
    });
  },
);
