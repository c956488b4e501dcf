// Finds the objects that have an owner id. Only resources in format 1 need this: their tags have no address.
import { LRUCache } from 'lru-cache';
import { deleteForMoveAnnotation } from '../../api/annotations.ts';
import { addressOf } from '../../cloud/ownership/binding.ts';
import { isNotFound, KubeError } from '../../runtime/errors.ts';
import { Manager } from '../../runtime/manager.ts';
import type { ResourceType } from '../../runtime/objects.ts';
import { ownerIdOf } from './object-journal.ts';
import type { ManagedObject } from './draft.ts';
import { hasAnnotation } from './metadata.ts';

/** Resolves to the addresses of the objects of the given kinds that have the id. */
export type IdHolders = (types: ResourceType<ManagedObject>[], id: string) => Promise<string[]>;

/** After an upgrade all objects ask within moments, and share one listing. */
const listingLifetimeMs = 5000;

export function idHolders({ client }: Manager, namespace: string | undefined): IdHolders {
  // Not from an informer, which would miss a holder in another shard's namespace.
  async function list(type: ResourceType<ManagedObject>, within?: string): Promise<[string, string][]> {
    const holders: [string, string][] = [];
    try {
      for await (const { items } of client.pages(type, { namespace: within, metadataOnly: true })) {
        const staying = items.filter((object) => !hasAnnotation(object, deleteForMoveAnnotation));
        holders.push(
          ...staying.map((each): [string, string] => [addressOf(type.kind, each.metadata), ownerIdOf(each) ?? '']),
        );
      }
    } catch (error) {
      if (error instanceof KubeError && error.status === 403 && within !== namespace) return list(type, namespace);
      if (!isNotFound(error)) throw error;
    }
    return holders;
  }

  const listings = new LRUCache<ResourceType<ManagedObject>, [string, string][]>({
    ttl: listingLifetimeMs,
    ttlAutopurge: true,
    fetchMethod: (type) => list(type),
  });
  return async (types, id) => {
    const all = (await Promise.all(types.map((type) => listings.forceFetch(type)))).flat();
    return all.flatMap(([address, held]) => (held === id ? address : []));
  };
}
