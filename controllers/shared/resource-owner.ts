import { type Owner, withoutReservedTags } from '../../cloud/ownership/owner.ts';
import type { Tags } from '../../cloud/tags.ts';
import { tagKeysEntry } from './entries.ts';
import { ObjectPass } from './pass.ts';

/** Notes the tags before they are applied, so that one that leaves the spec can later be told from someone else's. */
export function resourceOwner({ claim, clusterName }: ObjectPass, given?: Tags): Owner {
  const additionalTags = withoutReservedTags(given);
  claim.set(tagKeysEntry, [...(claim.get(tagKeysEntry) ?? []), ...Object.keys(additionalTags)]);
  return { ...claim.binding, clusterName, additionalTags, appliedTagKeys: claim.get(tagKeysEntry) ?? [] };
}

/** Once every resource has converged, the tags that left the spec are gone and no longer ours. */
export function forgetRemovedTags({ claim }: ObjectPass, { additionalTags }: Owner): void {
  claim.set(tagKeysEntry, Object.keys(additionalTags));
}
