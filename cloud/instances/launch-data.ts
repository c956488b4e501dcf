import { randomUUID } from 'node:crypto';
import type { Aws } from '../account/aws.ts';
import { backendEndpoint, bootStub } from '../bootstrap-data/boot-stub.ts';
import { chunksAt, type Delivery, packed } from '../bootstrap-data/delivery.ts';
import { deleteData, storeData } from '../bootstrap-data/stored-data.ts';
import { sha256 } from '../digests.ts';
import { type MachineScope, machineTags } from './machine.ts';

/** User data for instances that are launched together. */
interface SharedStub {
  /** Equal keys mean equal stubs in one cluster. */
  key: unknown;
  build: (batch: string) => Buffer;
}

/** The bootstrap data of a machine that is about to be launched, and the notes on where it is stored. */
export class LaunchData {
  readonly #scope: MachineScope;
  readonly #delivery: Delivery;
  /** `<namespace>/<name>` of the Cluster. */
  readonly #cluster: string;
  readonly #digest: string;

  constructor(scope: MachineScope, delivery: Delivery, cluster: string) {
    this.#scope = scope;
    this.#delivery = delivery;
    this.#cluster = cluster;
    this.#digest = sha256(scope.owner.id, delivery.value).slice(0, 12);
  }

  get isOutdated(): boolean {
    const data = this.#scope.notes.get('data');
    return data !== undefined && data.digest !== this.#digest;
  }

  /** Notes where the data will go. The name must never have been used. */
  place(name: string): void {
    const place = this.#delivery.place(name);
    this.#scope.notes.set({ data: place && { ...place, digest: this.#digest } });
  }

  /** Outdated data is deleted, and the current data gets a new place. */
  async store(aws: Aws): Promise<void> {
    const { notes } = this.#scope;
    const outdated = this.isOutdated && notes.get('data');
    if (outdated) {
      await deleteData(aws, outdated);
      this.place(randomUUID());
      await notes.save();
    }
    const data = notes.get('data');
    if (!data || data.complete) return;
    await storeData(aws, data, { value: this.#delivery.value, tags: machineTags(this.#scope), cluster: this.#cluster });
    notes.set({ data: { ...data, complete: true } });
  }

  userData(aws: Aws): Promise<Buffer> {
    return this.#delivery.userData(aws, this.#scope.notes.get('data'));
  }

  /** Undefined where no boot stub fetches the data. */
  async sharedStub(aws: Aws): Promise<SharedStub | undefined> {
    const { spec } = this.#scope;
    const { chunks, openParts } = this.#delivery;
    if (!chunks) return undefined;
    const endpoint = await backendEndpoint(aws, chunks.backend);
    return {
      key: [this.#cluster, chunks, openParts, spec.uncompressedUserData],
      build: (batch) => packed(spec, bootStub(chunksAt(chunks, batch), endpoint, true, openParts)),
    };
  }
}
