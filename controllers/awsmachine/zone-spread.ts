import type { AWSMachine } from '../../api/awsmachine.ts';
import { parseProviderId } from '../../cloud/instances/lookups.ts';
import type { Informer } from '../../runtime/informer.ts';
import { keyOf } from '../../runtime/objects.ts';
import { clusterNameLabel, controlPlaneLabel } from '../framework/metadata.ts';

/** The machines that are spread over zones together: a control plane, a deployment, or the rest of a cluster. */
function groupOf({ metadata: { namespace, labels = {} } }: AWSMachine): string {
  const deployment = labels['cluster.x-k8s.io/deployment-name'];
  return JSON.stringify([namespace, labels[clusterNameLabel], controlPlaneLabel in labels, deployment]);
}

/** Counts machines by zone, those that are about to be launched included. */
export class ZoneSpread {
  readonly #counterOf = new Map<string, string>();
  readonly #counts = new Map<string, number>();

  constructor(machines: Pick<Informer<AWSMachine>, 'onChange'>) {
    machines.onChange((current, previous) => {
      const zone = parseProviderId(current?.spec.providerID ?? '')?.zone;
      const object = current ?? previous;
      if (object && (!current || current.metadata.deletionTimestamp)) this.#assign(object, undefined);
      else if (object && zone) this.#assign(object, zone);
    });
  }

  /** The zone with the fewest of the machine's group; of those, the first. */
  pick(machine: AWSMachine, zones: string[]): string | undefined {
    this.#assign(machine, undefined);
    const count = (zone: string): number => this.#counts.get(groupOf(machine) + zone) ?? 0;
    const [emptiest] = zones.toSorted((a, b) => count(a) - count(b));
    this.#assign(machine, emptiest);
    return emptiest;
  }

  #assign(machine: AWSMachine, zone: string | undefined): void {
    const key = keyOf(machine);
    this.#add(this.#counterOf.get(key), -1);
    if (zone === undefined) this.#counterOf.delete(key);
    else this.#counterOf.set(key, groupOf(machine) + zone);
    this.#add(this.#counterOf.get(key), 1);
  }

  #add(counter: string | undefined, amount: number): void {
    if (counter === undefined) return;
    const count = (this.#counts.get(counter) ?? 0) + amount;
    if (count > 0) this.#counts.set(counter, count);
    else this.#counts.delete(counter);
  }
}
