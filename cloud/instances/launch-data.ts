import { randomUUID } from 'node:crypto';
import type { Aws } from '../account/aws.ts';
import { backendEndpoint, bootStub } from '../bootstrap-data/boot-stub.ts';
import { chunksAt, type Delivery, packed } from '../bootstrap-data/delivery.ts';
import { hasForeignName, isStoredFor, olderObjectKey, ownsData } from '../bootstrap-data/ownership.ts';
import { deleteData, type StoredChunks, type StoredData, storeData } from '../bootstrap-data/stored-data.ts';
import { sha256 } from '../digests.ts';
import { namespaceOf } from '../ownership/binding.ts';
import { type MachineScope, machineTags } from './machine.ts';

/** User data for instances that are launched together. */
interface SharedStub {
  /** Equal keys mean equal stubs in one cluster. */
  key: unknown;
  /** For data that is placed under this name and a launch index. */
  build: (name: string) => Buffer;
  /** For the launch in which the machine's data is placed already. */
  rebuild: () => Buffer | undefined;
}

/** The bootstrap data of a machine that is about to be launched, and the notes on where it is stored. */
export class LaunchData {
  readonly #scope: MachineScope;
  readonly #delivery: Delivery;
  readonly #digest: string;

  constructor(scope: MachineScope, delivery: Delivery) {
    this.#scope = scope;
    this.#delivery = delivery;
    this.#digest = sha256(scope.owner.id, delivery.value).slice(0, 12);
  }

  get isOutdated(): boolean {
    const data = this.#scope.notes.get('data');
    return data !== undefined && (data.digest !== this.#digest || !this.#mayUse(data));
  }

  /** The journal can be edited, so an object has to be in the spec's bucket, under the machine's name. Chunks are never overwritten. */
  #mayUse(data: StoredData): boolean {
    if ('prefix' in data) return !hasForeignName(this.#scope, data);
    const wanted = this.#delivery.place('');
    return (
      !!wanted &&
      'key' in wanted &&
      wanted.bucket.name === data.bucket.name &&
      [wanted.key, olderObjectKey(this.#scope)].includes(data.key)
    );
  }

  /** A launch that format 1 began keeps its key, which names no cluster, only if the object there is this cluster's. */
  async #isUnprovenObject(aws: Aws, data: StoredData): Promise<boolean> {
    return 'key' in data && data.key === olderObjectKey(this.#scope) && !(await isStoredFor(aws, this.#scope, data));
  }

  #inNamespace(name: string): string {
    return `${namespaceOf(this.#scope.cluster)}/${name}`;
  }

  /** Notes where the data will go. The name must never have been used. */
  place(name: string): void {
    const place = this.#delivery.place(this.#inNamespace(name));
    this.#scope.notes.set({ data: place && { ...place, digest: this.#digest } });
  }

  /** Outdated data is deleted, and the current data gets a new place. */
  async store(aws: Aws): Promise<void> {
    const { notes } = this.#scope;
    const noted = notes.get('data');
    if (noted && (this.isOutdated || (await this.#isUnprovenObject(aws, noted)))) {
      if (await ownsData(aws, this.#scope, noted)) await deleteData(aws, noted);
      this.place(randomUUID());
      await notes.save();
    }
    const data = notes.get('data');
    if (!data || data.complete) return;
    await storeData(aws, data, {
      value: this.#delivery.value,
      tags: machineTags(this.#scope),
      cluster: this.#scope.cluster,
    });
    notes.set({ data: { ...data, complete: true } });
  }

  userData(aws: Aws): Promise<Buffer> {
    return this.#delivery.userData(aws, this.#scope.notes.get('data'));
  }

  /** Undefined where no boot stub fetches the data. */
  async sharedStub(aws: Aws): Promise<SharedStub | undefined> {
    const { spec, cluster, notes } = this.#scope;
    const { chunks, openParts } = this.#delivery;
    if (!chunks) return undefined;
    const endpoint = await backendEndpoint(aws, chunks.backend);
    const stubFor = (stored: StoredChunks): Buffer => packed(spec, bootStub(stored, endpoint, true, openParts));
    return {
      key: [cluster, chunks, openParts, spec.uncompressedUserData],
      build: (name) => stubFor(chunksAt(chunks, this.#inNamespace(name))),
      rebuild() {
        const data = notes.get('data');
        return data && 'prefix' in data ? stubFor({ ...chunks, prefix: data.prefix.replace(/-\d+$/, '') }) : undefined;
      },
    };
  }
}
