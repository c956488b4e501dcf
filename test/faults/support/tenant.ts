import { Aws } from '../../../sandbox/gateway/aws.ts';
import type { KubeObject } from '../../../sandbox/kube/client.ts';
import type { Sandbox } from '../../../sandbox/sandbox.ts';
import { merge } from '../../../sandbox/tree.ts';
import { Scenario } from '../../envtest/support/index.ts';

const region = 'eu-west-1';
let accounts = 0;

/** The sandbox takes the account from the last twelve digits of an access key. */
export function newAccount(): string {
  return String(100_000_000_000 + ++accounts);
}

/** A namespace whose resources are in an account of choice, and whose objects carry a shard's label. */
export class Tenant extends Scenario {
  override readonly aws: Aws;
  readonly account: string;
  readonly #shard: string;

  static async open(sandbox: Sandbox, namespace: string, account: string, shard = namespace): Promise<Tenant> {
    await sandbox.kube.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    return new Tenant(sandbox, namespace, account, shard);
  }

  private constructor(sandbox: Sandbox, namespace: string, account: string, shard: string) {
    super(sandbox, namespace, region);
    this.aws = sandbox.aws.in(region, account);
    this.account = account;
    this.#shard = shard;
  }

  /** All regions of the account, and so IAM too. */
  get wholeAccount(): Aws {
    return new Aws(this.sandbox.gateway, undefined, this.account);
  }

  override create(object: KubeObject): Promise<KubeObject> {
    const labels = { 'cluster.x-k8s.io/watch-filter': this.#shard };
    return super.create(merge(object, { metadata: { labels } }) as KubeObject);
  }
}
