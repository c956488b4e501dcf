import type { ListResourceRecordSetsRequest, ResourceRecordSet } from '@aws-sdk/client-route-53';
import { unless } from '../account/errors.ts';
import { lazyService } from '../account/lazy-service.ts';
import { type Calls, singleLookup } from '../account/lookup.ts';

export const route53 = lazyService(() => import('./sdk.ts'));

interface Zone {
  name: string;
  isPrivate: boolean;
  vpcIds: string[];
}

/** Route 53 answers in lower case and with a final dot. */
export const plainName = (name = ''): string => name.toLowerCase().replace(/\.$/, '');

/** Records have no tags, so a TXT record of this name says whose they are. */
export const markerName = (name: string): string => `_capstan.${name}`;

/** Route 53 lists records in this order. */
const sortKey = (name: string): string => `${plainName(name).split('.').reverse().join('.')}.`;

export const zoneById = singleLookup(async (aws, Id): Promise<Zone | undefined> => {
  const reply = await unless(route53(aws, 'GetHostedZone', { Id }), 'not-found');
  return (
    reply && {
      name: plainName(reply.HostedZone?.Name),
      isPrivate: reply.HostedZone?.Config?.PrivateZone ?? false,
      vpcIds: (reply.VPCs ?? []).flatMap(({ VPCId }) => VPCId ?? []).sort(),
    }
  );
});

/** Up to the name `last`, or to the end of the zone. */
export async function listRecords(
  aws: Calls,
  from: ListResourceRecordSetsRequest,
  last?: string,
): Promise<ResourceRecordSet[]> {
  const page = await route53(aws, 'ListResourceRecordSets', from);
  const { ResourceRecordSets = [], NextRecordName, NextRecordType, NextRecordIdentifier } = page;
  if (!NextRecordName || (last && sortKey(NextRecordName) > sortKey(last))) return ResourceRecordSets;
  const next = {
    StartRecordName: NextRecordName,
    StartRecordType: NextRecordType,
    StartRecordIdentifier: NextRecordIdentifier,
  };
  return [...ResourceRecordSets, ...(await listRecords(aws, { ...from, ...next }, last))];
}

/** By `<zone id>/<name>`: the records of that name and its marker. They sort together, so one call lists both. */
export const recordsByName = singleLookup(async (aws, key): Promise<ResourceRecordSet[]> => {
  const [HostedZoneId, name = ''] = key.split('/');
  const listing = listRecords(aws, { HostedZoneId, StartRecordName: name, MaxItems: 50 }, markerName(name));
  const records = (await unless(listing, 'not-found')) ?? [];
  return records.filter(({ Name }) => [name, markerName(name)].includes(plainName(Name)));
});

/** Whether a change has yet to reach all of Route 53's name servers. */
export const isPending = singleLookup(async (aws, Id): Promise<boolean> => {
  const reply = await unless(route53(aws, 'GetChange', { Id }), 'not-found');
  return reply?.ChangeInfo?.Status === 'PENDING';
});
