import { Aws } from '../../../sandbox/gateway/aws.ts';
import { ignoring, type Kube, type KubeObject, type Ref } from '../../../sandbox/kube/client.ts';
import type { Sandbox } from '../../../sandbox/sandbox.ts';
import { merge } from '../../../sandbox/tree.ts';
import { Scenario } from '../../envtest/support/index.ts';
import { User } from './user.ts';

const region = 'eu-west-1';
let accounts = 0;

/** The sandbox takes the account from the last twelve digits of an access key. */
export function newAccount(): string {
  return String(100_000_000_000 + ++accounts);
}

/** A namespace whose resources are in an account of choice, and whose objects carry a shard's label. */
export class Tenant extends Scenario {
  override readonly aws: Aws;
  override readonly kube: Kube;
  readonly account: string;
  readonly user: User;
  readonly #joined: Ref[] = [];
  readonly #shard: string;

  static async open(sandbox: Sandbox, namespace: string, account: string, shard = namespace): Promise<Tenant> {
    await sandbox.kube.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    return new Tenant(sandbox, namespace, account, shard);
  }

  private constructor(sandbox: Sandbox, namespace: string, account: string, shard: string) {
    super(sandbox, namespace, region);
    this.aws = sandbox.aws.in(region, account);
    this.user = new User(sandbox.kube);
    this.kube = this.user.kube;
    this.account = account;
    this.#shard = shard;
  }

  /** All regions of the account, and so IAM too. */
  get wholeAccount(): Aws {
    return new Aws(this.sandbox.gateway, undefined, this.account);
  }

  /** The Machine's Node joins. */
  join(machine: Ref): Promise<void> {
    return this.user.inTurn(() => {
      this.#joined.push(machine);
      return this.sandbox.core.join(machine);
    });
  }

  /** As Cluster API does for Machines that have lost their status. */
  async findNodesAgain(): Promise<void> {
    for (const machine of this.#joined) await this.sandbox.core.join(machine).catch(ignoring(404));
  }

  override create(object: KubeObject): Promise<KubeObject> {
    const labels = { 'cluster.x-k8s.io/watch-filter': this.#shard };
    return super.create(merge(object, { metadata: { labels } }) as KubeObject);
  }
}
