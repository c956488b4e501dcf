// What the resources have declared. Importing the controllers loads every graph, and so every declaration.
import '../../controllers/index.ts';
import { declared } from '../../cloud/declarations/declaration.ts';
import type { FeatureName } from '../../cloud/declarations/features.ts';
import type { Grant, Setup } from '../../cloud/declarations/grants.ts';
import { deletionStages, type Listing } from '../../cloud/inventory/item.ts';
import { groupBy } from '../../cloud/lists.ts';

/** One grant for each set of limits, sorted, so that the order in which modules load does not show. */
export function grantsOf(features: { name: FeatureName }[], setup: Setup): Grant[] {
  const all = [...declared.permissions]
    .flatMap((permissions) => features.map(({ name }) => permissions[name] ?? []))
    .flatMap((grants) => (Array.isArray(grants) ? grants : grants(setup)))
    .filter(({ on }) => on?.length !== 0);
  return [
    ...groupBy(all, (grant) => JSON.stringify([grant.on ?? [''], grant.for ?? '', grant.condition, !!grant.implied])),
  ]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, same]) => ({ ...same[0], actions: [...new Set(same.flatMap(({ actions }) => actions))].sort() }));
}

const positionOf = ({ order }: Listing): number => order.position ?? Number.MAX_SAFE_INTEGER;

/** Every kind that Capstan makes, grouped by deletion stage. */
export const listingsByStage = deletionStages.map((stage) =>
  [...declared.listings]
    .filter(({ order }) => order.stage === stage)
    .sort((a, b) => positionOf(a) - positionOf(b) || (a.kind < b.kind ? -1 : 1)),
);

export const networkKinds = listingsByStage.flat().flatMap(({ kind, onlyInOwnVpc }) => (onlyInOwnVpc ? kind : []));
