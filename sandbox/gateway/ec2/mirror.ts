import { trees, type Tree } from '../../tree.ts';
import type { Region } from '../region.ts';
import { idOf, idParameter, infoOf, type Ec2Kind } from './kinds.ts';

type Copies = Map<string, { fingerprint: string; item: Tree }>;

/** moto pages instances by 100 even when it is given their ids. */
const batchSize = 100;

function itemsOf(kind: Ec2Kind, reply: Tree): Tree[] {
  const items = trees(reply, infoOf(kind).set);
  if (kind !== 'instance') return items;
  return items.flatMap(({ reservationId, ownerId, ...reservation }) =>
    trees(reservation, 'instancesSet').map((instance) => ({ ...instance, reservationId, ownerId })),
  );
}

/** Copies of a region's EC2 resources. moto needs milliseconds to describe one, so only changed ones are fetched. */
export class Ec2Mirror {
  readonly #region: Region;
  readonly #copies = new Map<Ec2Kind, Copies>();
  readonly #current = new Set<Ec2Kind>();

  constructor(region: Region) {
    this.#region = region;
  }

  invalidate(): void {
    this.#current.clear();
  }

  async list(kind: Ec2Kind, supplied: Tree[], ids?: string[]): Promise<Tree[]> {
    const copies: Copies = this.#copies.get(kind) ?? new Map<string, never>();
    this.#copies.set(kind, copies);
    if (!this.#current.has(kind)) await this.#refresh(kind, copies, ids);
    if (!ids) return [...copies.values()].map(({ item }) => item).concat(supplied);
    return [...new Set(ids)]
      .map((id) => copies.get(id)?.item ?? supplied.find((item) => idOf(kind, item) === id))
      .filter((item) => item !== undefined);
  }

  async #refresh(kind: Ec2Kind, copies: Copies, ids?: string[]): Promise<void> {
    const { store, describe } = infoOf(kind);
    if (!store) return;
    const region = this.#region;
    const fingerprints = await region.world.moto.fingerprints(region.account, region.name, store, ids);
    for (const id of ids ?? copies.keys()) if (!(id in fingerprints)) copies.delete(id);
    const changed = Object.keys(fingerprints).filter((id) => copies.get(id)?.fingerprint !== fingerprints[id]);
    while (changed.length > 0) {
      const reply = await region.moto('ec2', describe, { [idParameter(kind)]: changed.splice(0, batchSize) });
      for (const item of itemsOf(kind, reply)) {
        const fingerprint = fingerprints[idOf(kind, item)];
        if (fingerprint) copies.set(idOf(kind, item), { fingerprint, item });
      }
    }
    if (!ids) this.#current.add(kind);
  }
}
