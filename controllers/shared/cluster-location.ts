import * as z from 'zod/mini';
import type { IdentityRef } from '../../api/identities.ts';
import { awsMachinePools, awsMachines } from '../../api/resources.ts';
import { json, text } from '../../cloud/journal/codecs.ts';
import { entry, note } from '../../cloud/journal/entry.ts';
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

/** A node group's or Fargate profile's EKS cluster. */
const placeEntry = entry('place', json(stored));
/** The region of a machine's or pool's cluster. */
const regionEntry = entry('region', text);
/** The name of a machine's cluster in tags. */
const machineNameEntry = entry('cloud-name', text);
/** The name of a pool's cluster in tags. */
const poolNameEntry = entry('tag-name', text);

/**
 * Where a machine, pool, node group or Fargate profile finds its cluster in AWS. It is kept in the journal, so that a
 * deletion works after the AWSCluster or control plane is gone.
 */
export function locateCluster(
  { journal, object }: ObjectPass,
  infrastructure: Infrastructure | undefined,
): ClusterLocation {
  const nameEntry = { [awsMachines.kind]: machineNameEntry, [awsMachinePools.kind]: poolNameEntry }[object.kind];
  const known: z.infer<typeof stored> =
    (nameEntry ? { region: journal.get(regionEntry), clusterName: journal.get(nameEntry) } : journal.get(placeEntry)) ??
    {};
  const location = {
    region: infrastructure?.region || known.region,
    clusterName: infrastructure?.cloudProviderName || known.clusterName,
    controlPlaneName: infrastructure?.eks?.controlPlaneName ?? known.controlPlaneName,
    controlPlaneId: infrastructure?.eks?.ownerId ?? known.controlPlaneId,
  };
  if (nameEntry) journal.apply([note(regionEntry, location.region), note(nameEntry, location.clusterName)]);
  else journal.set(placeEntry, location);
  const identityRef = infrastructure ? infrastructure.identityRef : parseRefText(journal.get(identityEntry));
  return { ...location, identityRef };
}
