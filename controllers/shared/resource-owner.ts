import { jsonNote, listNote } from '../../cloud/notes.ts';
import type { Owner, Tags } from '../../cloud/tags.ts';
import type { ObjectPass } from './pass.ts';

const tagsNote = 'tags';

/** Notes the tags before they are applied, so that one that leaves the spec can later be told from someone else's. */
export function resourceOwner({ claim, clusterName }: ObjectPass, additionalTags: Tags = {}): Owner {
  const noted = jsonNote<string[]>(claim, tagsNote) ?? [];
  const appliedTagKeys = [...new Set([...noted, ...Object.keys(additionalTags)])].sort();
  claim.set(tagsNote, listNote(appliedTagKeys));
  return { id: claim.ownerId, clusterName, additionalTags, appliedTagKeys };
}

/** Once every resource has converged, the tags that left the spec are gone and no longer ours. */
export function forgetRemovedTags(pass: ObjectPass, { additionalTags }: Owner): void {
  pass.claim.set(tagsNote, undefined);
  resourceOwner(pass, additionalTags);
}
