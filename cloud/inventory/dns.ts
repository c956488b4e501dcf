import { ListHostedZonesCommand, type Change as RecordChange, type ResourceRecordSet } from '@aws-sdk/client-route-53';
import type { Aws } from '../account/aws.ts';
import { allPages } from '../account/lookup.ts';
import { listRecords, markerName, plainName } from '../dns/lookups.ts';
import { holdingOf, markerText, readMarker, swap } from '../dns/records.ts';
import { ChangeResourceRecordSetsCommand, route53 } from '../dns/sdk.ts';
import { destroy, keyed } from '../engine/change.ts';
import { formatBinding, ownerIdTag, parseBinding } from '../ownership/binding.ts';
import type { Item, Listing } from './item.ts';

/** A marker stands for itself and the aliases that it vouches for. */
function itemOf(HostedZoneId: string, marker: ResourceRecordSet, records: ResourceRecordSet[]): Item[] {
  const binding = marker.Name?.startsWith(markerName('')) ? readMarker(marker) : undefined;
  if (!binding) return [];
  const name = plainName(marker.Name).slice(markerName('').length);
  const { ours } = holdingOf(records, name, { id: binding.id, address: binding.address ?? '' });
  const send = (aws: Aws, Changes: RecordChange[]): Promise<unknown> =>
    aws.send(route53, new ChangeResourceRecordSetsCommand({ HostedZoneId, ChangeBatch: { Changes } }));
  return [
    {
      id: `${HostedZoneId}/${name}`,
      name,
      endpoint: name,
      tags: { [ownerIdTag]: formatBinding(binding) },
      setTags(aws, tags) {
        const Value = markerText(parseBinding(tags[ownerIdTag] ?? ''), binding.target);
        return send(aws, swap([marker], [{ ...marker, ResourceRecords: [{ Value }] }]));
      },
      removal: () => [
        destroy(
          `the DNS record ${name}`,
          keyed([name], (aws) => send(aws, swap(ours, []))),
        ),
      ],
    },
  ];
}

export const dnsRecords: Listing = {
  kind: 'dns-record',
  isGlobal: true,
  async list(aws) {
    const zones = await allPages(async (Marker) => {
      const page = await aws.send(route53, new ListHostedZonesCommand({ Marker }));
      return [page.HostedZones, page.NextMarker];
    });
    const lists = zones.map(async ({ Id = '' }) => {
      const HostedZoneId = Id.slice(Id.lastIndexOf('/') + 1);
      const records = await listRecords(aws, { HostedZoneId });
      return records.flatMap((record) => itemOf(HostedZoneId, record, records));
    });
    return (await Promise.all(lists)).flat();
  },
};
