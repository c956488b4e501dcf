import { expect } from 'vitest';
import type { Aws } from '../../../sandbox/gateway/aws.ts';
import { ref, type Kube, type KubeObject, type Ref } from '../../../sandbox/kube/client.ts';
import { clusterObjects, machineObjects, type ClusterOptions, type MachineOptions } from '../../../sandbox/objects.ts';
import type { KubeWrite } from '../../../sandbox/processes/api-server.ts';
import type { Sandbox } from '../../../sandbox/sandbox.ts';
import type { Tree } from '../../../sandbox/tree.ts';
import { eventually, untilStill } from '../../../sandbox/wait.ts';
import { condition, summary } from './conditions.ts';

/** One test's own namespace and region in a shared sandbox. */
export class Scenario {
  readonly sandbox: Sandbox;
  readonly namespace: string;
  readonly region: string;
  readonly kube: Kube;
  /** Faults, settings, calls, inventory and outside clients, all for this region only. */
  readonly aws: Aws;
  readonly #created: Ref[] = [];
  #firstWrite = 0;

  constructor(sandbox: Sandbox, namespace: string, region: string) {
    this.sandbox = sandbox;
    this.namespace = namespace;
    this.region = region;
    this.kube = sandbox.kube;
    this.aws = sandbox.aws.in(region);
  }

  ref(kind: string, name: string): Ref {
    return ref(kind, this.namespace, name);
  }

  /** Creates an object in this namespace. */
  async create(object: KubeObject): Promise<KubeObject> {
    const created = await this.kube.create({ ...object, metadata: { ...object.metadata, namespace: this.namespace } });
    this.#created.push(created);
    return created;
  }

  /** Creates a Cluster and its AWSCluster, by default named `test`, without waiting. */
  async cluster(options: Partial<ClusterOptions> = {}): Promise<{ cluster: KubeObject; awsCluster: KubeObject }> {
    const [cluster, awsCluster] = clusterObjects({
      namespace: this.namespace,
      region: this.region,
      name: 'test',
      ...options,
    });
    return { awsCluster: await this.create(awsCluster), cluster: await this.create(cluster) };
  }

  /** Creates a Machine and its AWSMachine, by default a worker of `test`, without waiting. */
  async machine(
    name: string,
    options: Partial<MachineOptions> = {},
  ): Promise<{ machine: KubeObject; awsMachine: KubeObject }> {
    const [machine, awsMachine] = machineObjects({ namespace: this.namespace, cluster: 'test', name, ...options });
    return { awsMachine: await this.create(awsMachine), machine: await this.create(machine) };
  }

  /** Waits until `check` neither throws nor returns false for the object, and returns the object. */
  until(target: Ref, check: (object: KubeObject) => unknown): Promise<KubeObject> {
    return eventually(async () => {
      const object = await this.kube.get(target);
      if ((await check(object)) === false) throw new Error(`Waited in vain for ${check}\n${summary(object)}`);
      return object;
    });
  }

  /** Waits for `status.ready`, or for core's objects to be provisioned. */
  ready(target: Ref): Promise<KubeObject> {
    return this.until(
      target,
      ({ status }) => status?.ready === true || ['Provisioned', 'Running'].includes(`${status?.phase}`),
    );
  }

  /** Waits for a condition to have these fields, and returns it. */
  async condition(target: Ref, type: string, fields: Tree = { status: 'True' }): Promise<Tree | undefined> {
    return condition(await this.until(target, (object) => expect(condition(object, type)).toMatchObject(fields)), type);
  }

  async gone(target: Ref): Promise<void> {
    await eventually(async () => {
      const object = await this.kube.find(target);
      if (object) throw new Error(`Still there: ${summary(object)}`);
    });
  }

  /** Deletes an object and waits until it is gone. */
  async delete(target: Ref): Promise<void> {
    await this.kube.delete(target);
    await this.gone(target);
  }

  /** The manager's writes to this namespace since the start or since `forget`. */
  kubeWrites(): KubeWrite[] {
    return this.sandbox
      .kubeWrites()
      .slice(this.#firstWrite)
      .filter(({ namespace }) => namespace === this.namespace);
  }

  /** Starts counting AWS calls and Kubernetes writes afresh. */
  forget(): void {
    this.aws.forgetCalls();
    this.#firstWrite = this.sandbox.kubeWrites().length;
  }

  /** Waits until the manager has made no AWS call and no Kubernetes write here for `period` milliseconds. */
  quiet(period = 2000): Promise<void> {
    const activity = (): number =>
      this.aws.calls().length +
      this.aws.calls({ when: ({ outcome }) => outcome !== 'pending' }).length +
      this.kubeWrites().length;
    return untilStill(activity, period);
  }

  /** What helps to understand a failure. */
  async report(): Promise<string> {
    const objects = await Promise.all(this.#created.map((each) => this.kube.find(each).catch(() => undefined)));
    const mine = (line: string): boolean => line.includes(this.namespace) || line.includes(this.region);
    const logs = this.sandbox.managers.flatMap(({ log, running }) =>
      log
        .split('\n')
        .filter((line) => !running || mine(line))
        .slice(-40),
    );
    const calls = this.aws
      .calls()
      .slice(-25)
      .map(({ action, outcome }) => `${action}:${outcome}`);
    return [
      `--- ${this.namespace} in ${this.region}`,
      ...objects.flatMap((object) => (object ? summary(object) : [])),
      `--- last AWS calls: ${calls.join(' ')}`,
      ...[...this.sandbox.core.errors].map(([key, error]) => `core: ${key}: ${error}`).filter(mine),
      ...new Set(this.sandbox.gateway.errors),
      '--- manager log',
      ...logs,
    ].join('\n');
  }
}
