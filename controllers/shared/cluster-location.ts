import * as z from 'zod/mini';
import type { IdentityRef } from '../../api/identities.ts';
import { json, text } from '../../cloud/journal/codecs.ts';
import { entry } from '../../cloud/journal/entry.ts';
import { identityEntry } from '../framework/entries.ts';
import type { ObjectPass } from '../framework/pass.ts';
import { parseRefText } from '../identity/store.ts';
import type { Infrastructure } from './infrastructure.ts';

const maybeText = z.optional(z.string());
const stored = z.object({
  region: maybeText,
  /** The cluster's name in tags: the Cluster's, or on EKS the EKS cluster's. */
  clusterName: maybeText,
  /** The name and owner id of the AWSManagedControlPlane. */
  controlPlaneName: maybeText,
  controlPlaneId: maybeText,
});

export type ClusterLocation = z.infer<typeof stored> & { identityRef: IdentityRef | undefined };

/** The cluster's region and name, and on EKS its control plane, for a deletion after those objects are gone. */
const locationEntry = entry('place', json(stored));

/** The cluster's region in format 1. It moves into `place`. */
const regionEntry = entry('region', text);
/** The cluster's name in format 1. It moves into `place`. */
const cloudNameEntry = entry('cloud-name', text);
/** The cluster's name in tags in format 1. It moves into `place`. */
const tagNameEntry = entry('tag-name', text);

/**
 * Where a machine, pool, node group or Fargate profile finds its cluster in AWS. It is kept in the journal, so that a
 * deletion works after the AWSCluster or control plane is gone.
 */
export function locateCluster({ journal }: ObjectPass, infrastructure: Infrastructure | undefined): ClusterLocation {
  const known = journal.get(locationEntry) ?? {
    region: journal.get(regionEntry),
    clusterName: journal.get(cloudNameEntry) || journal.get(tagNameEntry),
  };
  const location = {
    region: infrastructure?.region || known.region,
    clusterName: infrastructure?.cloudProviderName || known.clusterName,
    controlPlaneName: infrastructure?.eks?.controlPlaneName ?? known.controlPlaneName,
    controlPlaneId: infrastructure?.eks?.ownerId ?? known.controlPlaneId,
  };
  journal.set(locationEntry, location);
  for (const each of [regionEntry, cloudNameEntry, tagNameEntry]) journal.set(each, undefined);
  const identityRef = infrastructure ? infrastructure.identityRef : parseRefText(journal.get(identityEntry));
  return { ...location, identityRef };
}
