import type { AWSManagedControlPlaneSpec } from '../../api/awsmanagedcontrolplane.ts';
import type { Journal } from '../engine/journal.ts';
import { cloudProviderTag, type Owner, type Tags } from '../tags.ts';

/** What an AWSManagedControlPlane asks of EKS. */
export interface EksScope {
  /** The cluster's name in EKS. */
  name: string;
  spec: AWSManagedControlPlaneSpec;
  owner: Owner;
  notes: Journal;
  /** The object was provisioned before, by CAPA or under a lost owner id. */
  adopts: boolean;
  /** The Cluster's blocks for Services. */
  serviceBlocks: string[];
  /** How long an accepted update may take to show. */
  consistencyWindowMs: number;
}

/** The tags of add-ons, access entries and the like. Inside our own cluster, CAPA's tag is proof enough of ownership. */
export function partTags({ owner }: EksScope, extra?: Tags): Tags {
  return { ...owner.additionalTags, ...extra, [cloudProviderTag(owner.clusterName)]: 'owned' };
}

export function ownsPart({ owner }: EksScope, { tags }: { tags?: Tags }): boolean {
  return tags?.[cloudProviderTag(owner.clusterName)] === 'owned';
}

/**
 * The names that the spec lists now or, by the journal, listed earlier. Nothing else is ever read or removed, so a
 * feature that is not used costs no call, and what others made stays.
 */
export function listedOrNoted({ notes }: EksScope, prefix: string, listed: string[]): string[] {
  const noted = notes.keys().flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []));
  return [...new Set([...listed, ...noted])];
}
