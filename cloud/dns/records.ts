// Which records of a name are a cluster's, and the change batches that put and remove them.
import type { Change as RecordChange, ResourceRecordSet } from '@aws-sdk/client-route-53';
import type { Balancer } from '../balancers/balancer.ts';
import { ownerIdTag } from '../tags.ts';
import { markerName, plainName } from './lookups.ts';

export type Target = Pick<Balancer, 'dnsName' | 'hostedZoneId' | 'ipAddressType'>;

export interface Holding {
  /** The marker and the aliases that it vouches for. */
  ours: ResourceRecordSet[];
  /** Records that stand in the way. */
  foreign: ResourceRecordSet[];
}

/** It names the target too, so that a record which someone has pointed elsewhere is no longer taken for ours. */
function markerText(ownerId: string, target: string): string {
  return `"${ownerIdTag}=${ownerId} target=${plainName(target)}"`;
}

/** The console puts `dualstack.` in front of the name of a load balancer. */
function aliasOf({ AliasTarget }: ResourceRecordSet): string {
  return plainName(AliasTarget?.DNSName).replace(/^dualstack\./, '');
}

function textOf({ ResourceRecords = [] }: ResourceRecordSet): string {
  return ResourceRecords.map(({ Value }) => Value).join();
}

export function holdingOf(records: ResourceRecordSet[], name: string, ownerId: string): Holding {
  const ofTypes = (wanted: string, ...types: string[]): ResourceRecordSet[] =>
    records.filter(({ Name, Type = '' }) => plainName(Name) === wanted && types.includes(Type));
  const markers = ofTypes(markerName(name), 'TXT', 'CNAME');
  const addresses = ofTypes(name, 'A', 'AAAA', 'CNAME');
  const marker = markers.find((record) => textOf(record).startsWith(`"${ownerIdTag}=${ownerId} `));
  const isVouchedFor = (record: ResourceRecordSet): boolean =>
    !record.SetIdentifier && !!record.AliasTarget && textOf(marker ?? record) === markerText(ownerId, aliasOf(record));
  const ours = marker ? [marker, ...addresses.filter(isVouchedFor)] : [];
  return { ours, foreign: [...markers, ...addresses].filter((record) => !ours.includes(record)) };
}

export function wantedRecords(Name: string, ownerId: string, target: Target): ResourceRecordSet[] {
  const AliasTarget = { DNSName: target.dnsName, HostedZoneId: target.hostedZoneId, EvaluateTargetHealth: false };
  const types = target.ipAddressType?.startsWith('dualstack') ? (['A', 'AAAA'] as const) : (['A'] as const);
  const ResourceRecords = [{ Value: markerText(ownerId, target.dnsName) }];
  return [
    { Name: markerName(Name), Type: 'TXT', TTL: 300, ResourceRecords },
    ...types.map((Type) => ({ Name, Type, AliasTarget })),
  ];
}

/**
 * Route 53 applies a batch whole or not at all, deletes only an exact match and creates only what is absent. So unlike
 * an upsert, this fails if anyone has changed the records since they were read.
 */
export function swap(actual: ResourceRecordSet[], wanted: ResourceRecordSet[]): RecordChange[] {
  const meaning = (records: ResourceRecordSet[]): string =>
    records
      .map((record) => `${record.Type} ${aliasOf(record)} ${textOf(record)}`)
      .sort()
      .join();
  if (meaning(actual) === meaning(wanted)) return [];
  return [
    ...actual.map((ResourceRecordSet): RecordChange => ({ Action: 'DELETE', ResourceRecordSet })),
    ...wanted.map((ResourceRecordSet): RecordChange => ({ Action: 'CREATE', ResourceRecordSet })),
  ];
}
