import type { Instance } from '@aws-sdk/client-ec2';
import type { KubeObject, Ref } from '../../../sandbox/kube/client.ts';
import type { MachineOptions } from '../../../sandbox/objects.ts';
import { merge, text, type Tree } from '../../../sandbox/tree.ts';
import type { Scenario } from './scenario.ts';

export { tagsOf } from './network.ts';

export const threeZones = { network: { vpc: { availabilityZoneUsageLimit: 3 } } };

/** Creates the cluster `test`, in one zone unless the spec says otherwise, and waits until machines can be launched in it. */
export async function readyCluster(scenario: Scenario, spec: Tree = {}): Promise<KubeObject> {
  const { cluster, awsCluster } = await scenario.cluster({
    spec: merge({ network: { vpc: { availabilityZoneUsageLimit: 1 } } }, spec),
  });
  await scenario.ready(cluster);
  return scenario.ready(awsCluster);
}

/** In every state. */
export async function allInstances({ aws }: Scenario): Promise<Instance[]> {
  const { Reservations = [] } = await aws.ec2.describeInstances({});
  return Reservations.flatMap(({ Instances = [] }) => Instances);
}

export async function liveInstances(scenario: Scenario): Promise<Instance[]> {
  return (await allInstances(scenario)).filter(({ State }) => State?.Name !== 'terminated');
}

export async function instanceOf(scenario: Scenario, awsMachine: Ref): Promise<Instance> {
  const id = text(await scenario.kube.get(awsMachine), 'spec.instanceID') ?? '';
  const { Reservations } = await scenario.aws.ec2.describeInstances({ InstanceIds: [id] });
  return Reservations![0]!.Instances![0]!;
}

export interface Launched {
  machine: KubeObject;
  awsMachine: KubeObject;
  instance: Instance;
}

/** Creates a machine and waits until it is ready. */
export async function launch(
  scenario: Scenario,
  name: string,
  options: Partial<MachineOptions> = {},
): Promise<Launched> {
  const { machine, awsMachine } = await scenario.machine(name, options);
  await scenario.condition(awsMachine, 'Ready');
  return { machine, awsMachine: await scenario.kube.get(awsMachine), instance: await instanceOf(scenario, awsMachine) };
}

/** Stores bootstrap data as a user would, without Cluster API's label, and returns the Machine's override for it. */
export async function bootstrapSecret(scenario: Scenario, name: string, value: string, format?: string): Promise<Tree> {
  await scenario.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData: { value, format } });
  return { spec: { bootstrap: { dataSecretName: name } } };
}

export async function userDataOf({ aws }: Scenario, { InstanceId }: Instance): Promise<Buffer> {
  const { UserData } = await aws.ec2.describeInstanceAttribute({ InstanceId, Attribute: 'userData' });
  return Buffer.from(UserData?.Value ?? '', 'base64');
}

/** The names of the secrets and parameters in the region. */
export async function storedData({ aws }: Scenario): Promise<string[]> {
  const stored = (await aws.inventory()).filter(({ kind }) => kind === 'secret' || kind === 'parameter');
  return stored.map(({ name }) => name ?? '');
}

/** Creates workers in one zone, with the specs in turn, and lets them all reach the launch quota at the same moment. */
export async function crowd(scenario: Scenario, count: number, prefix = 'worker', spec: Tree | Tree[] = {}) {
  const specs = [spec].flat();
  const { kube, region } = scenario;
  const cluster = scenario.ref('Cluster', 'test');
  await kube.patch(cluster, { spec: { paused: true } });
  const workers = [];
  for (let index = 0; index < count; index++) {
    const name = `${prefix}-${index}`;
    const owner = await bootstrapSecret(scenario, name, `#cloud-config\nruncmd: [${name}]\n`);
    workers.push(
      await scenario.machine(name, { owner, spec: specs[index % specs.length], failureDomain: `${region}a` }),
    );
  }
  await kube.patch(cluster, { spec: { paused: false } });
  return workers;
}
