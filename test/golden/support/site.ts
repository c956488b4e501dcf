import { setTimeout as sleep } from 'node:timers/promises';
import { Aws } from '../../../sandbox/gateway/aws.ts';
import { type Call, countByAction } from '../../../sandbox/gateway/calls.ts';
import type { Resource } from '../../../sandbox/gateway/inventory.ts';
import { ignoring } from '../../../sandbox/kube/client.ts';
import { infrastructureGroup, kubernetesVersion } from '../../../sandbox/objects.ts';
import { managerNamespace } from '../../../sandbox/processes/manager.ts';
import type { Sandbox } from '../../../sandbox/sandbox.ts';
import { untilStill } from '../../../sandbox/wait.ts';
import { Scenario } from '../../envtest/support/scenario.ts';
import type { Golden } from './golden.ts';

/** On what the site itself makes. Its value is the namespace. */
export const siteLabel = 'sandbox.capstan/site';

const gates = [
  ...['EKSEnableIAM', 'EKSAllowAddRoles', 'EKSFargate', 'MachinePoolMachines'],
  ...['EventBridgeInstanceState', 'BootstrapFormatIgnition'],
];
export const gatesFlag = `--feature-gates=${gates.map((gate) => `${gate}=true`)}`;

/** One golden's namespace, account and region, with what surrounds its objects: an identity, and kubelets. */
export class Site extends Scenario {
  override readonly aws: Aws;
  readonly account: string;
  readonly identityRef: { kind: string; name: string };
  #firstCall = 0;

  constructor(sandbox: Sandbox, { name, account, region }: Pick<Golden, 'name' | 'account' | 'region'>) {
    super(sandbox, name, region);
    this.aws = sandbox.aws.in(region, account);
    this.account = account;
    this.identityRef = { kind: 'AWSClusterStaticIdentity', name };
  }

  async open(): Promise<this> {
    const { kube, namespace: name } = this;
    await kube.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    await kube.create({
      ...{ apiVersion: 'v1', kind: 'Secret', metadata: { namespace: managerNamespace, name } },
      stringData: { AccessKeyID: `GOLDEN${this.account}`, SecretAccessKey: 'sandbox' },
    });
    await kube.create({
      ...{ apiVersion: `${infrastructureGroup}/v1beta2`, kind: this.identityRef.kind, metadata: { name } },
      spec: { secretRef: name, allowedNamespaces: { list: [name] } },
    });
    // moto makes the default VPC at the first call, which must not use up the ids of a write.
    await this.aws.ec2.describeVpcs({});
    return this;
  }

  /** What kubeadm's control plane provider would write. The management cluster holds the Nodes. */
  async addKubeconfig(): Promise<void> {
    const { apiServer } = this.sandbox;
    await this.create({
      ...{ apiVersion: 'v1', kind: 'Secret' },
      metadata: { name: 'test-kubeconfig', labels: { [siteLabel]: this.namespace } },
      stringData: { value: apiServer.kubeconfigFor(apiServer.tokens.admin) },
    });
  }

  /** Gives each instance of an Auto Scaling group a Ready Node, until the signal comes. */
  async runKubelets(signal: AbortSignal): Promise<void> {
    const joined = new Set<string>();
    for (; !signal.aborted; await sleep(500)) {
      const { AutoScalingGroups } = await this.aws.autoScaling.describeAutoScalingGroups({});
      for (const { InstanceId: name, AvailabilityZone } of AutoScalingGroups.flatMap(({ Instances }) => Instances)) {
        if (joined.has(name)) continue;
        const node = {
          ...{ apiVersion: 'v1', kind: 'Node', metadata: { name, labels: { [siteLabel]: this.namespace } } },
          spec: { providerID: `aws:///${AvailabilityZone}/${name}` },
          status: { conditions: [{ type: 'Ready', status: 'True' }], nodeInfo: { kubeletVersion: kubernetesVersion } },
        };
        await this.kube.create(node).catch(ignoring(409));
        joined.add(name);
      }
    }
  }

  /** In all regions, and so in IAM too. */
  async resources(): Promise<Resource[]> {
    const all = await new Aws(this.sandbox.gateway, undefined, this.account).inventory();
    return all.sort((a, b) => (`${a.kind} ${a.id}` < `${b.kind} ${b.id}` ? -1 : 1));
  }

  /** The manager's writes to the account since `forget`, refused ones included. */
  writes(): Call[] {
    return this.sandbox.gateway.calls
      .slice(this.#firstCall)
      .filter(({ write, account }) => write && account === this.account);
  }

  override forget(): void {
    this.aws.forgetCalls();
    this.#firstCall = this.sandbox.gateway.calls.length;
  }

  /** By `service:Action`, those that AWS accepted. */
  writeCounts(): Record<string, number> {
    return countByAction(this.writes().filter(({ outcome }) => outcome === 'ok'));
  }

  /** Unlike `quiet`, it ends while the manager polls. */
  untilWritesEnd(period = 2000): Promise<void> {
    return untilStill(() => this.writes().length, period);
  }
}
