import { shardNames } from '../../sandbox/processes/api-server.ts';
import { strings } from '../../sandbox/tree.ts';
import { Unmeasured } from '../results.ts';
import type { Rig } from '../rig.ts';

function shardIn(text: string): string | undefined {
  return shardNames.find((name) => text.includes(name));
}

/** Tells whether a shard has touched what is the other's. */
export class TrespassCheck {
  readonly #rig: Rig;
  readonly #ownerOfId = new Map<string, string>();

  constructor(rig: Rig) {
    this.#rig = rig;
  }

  /** Learns whose the account's present resources are, from their names and tags. */
  async survey(): Promise<void> {
    for (const resource of await this.#rig.sandbox.aws.inventory()) {
      const owner = shardIn(JSON.stringify(resource));
      if (owner) this.#ownerOfId.set(resource.id, owner);
    }
  }

  /** Fails if a shard's AWS call, even a read, or its Kubernetes write has named something of the other's. */
  verify(): void {
    const { gateway } = this.#rig.sandbox;
    const deeds = [
      ...gateway.calls.map(({ accessKey, action, params }) => ({ by: accessKey, action, names: strings(params) })),
      ...this.#rig.sandbox
        .kubeWrites()
        .map(({ writer, verb, resource, name = '' }) => ({ by: writer, action: `${verb} ${resource}`, names: [name] })),
    ];
    for (const { by, action, names } of deeds) {
      const foreign = names.find((name) => (this.#ownerOfId.get(name) ?? shardIn(name) ?? by) !== by);
      if (foreign) throw new Unmeasured('wrong state', `${by} sent ${action} for ${foreign}`);
    }
  }
}
