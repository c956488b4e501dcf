import { type Owner, withoutReservedTags } from '../../cloud/ownership/owner.ts';
import type { Tags } from '../../cloud/tags.ts';
import { tagKeysEntry } from './entries.ts';
import { ObjectPass } from './pass.ts';

/** Notes the tags before they are applied, so that one that leaves the spec can later be told from someone else's. */
export function resourceOwner({ journal, clusterName }: ObjectPass, given?: Tags): Owner {
  const additionalTags = withoutReservedTags(given);
  journal.set(tagKeysEntry, [...(journal.get(tagKeysEntry) ?? []), ...Object.keys(additionalTags)]);
  return { ...journal.binding, clusterName, additionalTags, appliedTagKeys: journal.get(tagKeysEntry) ?? [] };
}

/** Once every resource has converged, the tags that left the spec are gone and no longer ours. */
export function forgetRemovedTags({ journal }: ObjectPass, { additionalTags }: Owner): void {
  journal.set(tagKeysEntry, Object.keys(additionalTags));
}
