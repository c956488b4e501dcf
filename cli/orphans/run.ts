import { awsClusters } from '../../api/resources.ts';
import { clusterOf, whyUnclaimed } from '../../cloud/orphans/claims.ts';
import { listings, markerTags, type TaggedResource } from '../../cloud/orphans/inventory.ts';
import { messageOf } from '../../runtime/errors.ts';
import { loadKubeconfig } from '../../runtime/kubeconfig.ts';
import { configuredRegion, connect } from '../shared/aws.ts';
import { readOnlyClient, requireManagementCluster } from '../shared/kube.ts';
import { exitCodes } from '../shared/options.ts';
import { count, type Result, table, toJson } from '../shared/output.ts';
import type { OrphansFlags } from './command.ts';
import { claimsIn, listClaimants, regionsInUse } from './objects.ts';

interface Survey {
  account: string;
  region: string;
  resources: TaggedResource[];
  /** What could not be listed, and why. */
  gaps: string[];
}

interface Orphan extends TaggedResource {
  region: string;
  cluster?: string;
  reason: string;
}

async function survey(region: string, { serviceEndpoints }: OrphansFlags): Promise<Survey> {
  const aws = await connect(region, { serviceEndpoints, readOnly: true });
  const found = new Map<string, TaggedResource>();
  const gaps: string[] = [];
  await Promise.all(
    listings.map(async (listing) => {
      try {
        for (const key of markerTags)
          for (const each of await listing.list(aws, key)) found.set(`${each.kind} ${each.id}`, each);
      } catch (error) {
        gaps.push(`cannot list ${listing.what} in ${region}: ${messageOf(error)}`);
      }
    }),
  );
  const resources = [...found].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, resource]) => resource);
  return { account: aws.accountId, region, resources, gaps: gaps.sort() };
}

function toText(orphans: Orphan[], gaps: string[], place: string): string {
  const rows = orphans.map(({ region, kind, id, tags, reason }) => [region, kind, id, tags.Name ?? '', reason]);
  const caution = 'Before you delete any, make sure that no other management cluster uses this account.';
  const lines = rows.length > 0 ? [table([['REGION', 'KIND', 'ID', 'NAME', 'REASON'], ...rows]), ''] : [];
  lines.push(...gaps, `${count(orphans.length, 'orphan')} in ${place}.${rows.length > 0 ? ` ${caution}` : ''}`);
  return lines.join('\n');
}

export async function listOrphans(flags: OrphansFlags): Promise<Result> {
  const clients = (flags.kubeconfig ?? [undefined]).map((file) => readOnlyClient(loadKubeconfig(file)));
  await Promise.all(clients.map((client) => requireManagementCluster(client, awsClusters)));
  const named = flags.region ?? [...(await regionsInUse(clients)), await configuredRegion()];
  const regions = [...new Set(named)].filter((region) => region !== undefined).sort();
  if (regions.length === 0) throw new Error('there is no cluster to take a region from: pass --region');

  const surveys = await Promise.all(regions.map((region) => survey(region, flags)));
  // An object stores its owner id before it creates anything, so objects read after AWS claim all that was just made.
  const objects = await listClaimants(clients);
  const orphans = surveys.flatMap(({ region, resources }) => {
    const claims = claimsIn(region, objects);
    return resources.flatMap((resource): Orphan[] => {
      const reason = whyUnclaimed(resource, claims);
      return reason ? [{ region, ...resource, cluster: clusterOf(resource), reason }] : [];
    });
  });
  const [account, gaps] = [surveys[0]?.account, surveys.flatMap((each) => each.gaps)];
  return {
    output:
      flags.output === 'json'
        ? toJson({ account, regions, orphans, gaps })
        : toText(orphans, gaps, `account ${account}, ${regions.join(', ')}`),
    exitCode: gaps.length > 0 ? exitCodes.attention : orphans.length > 0 ? exitCodes.found : exitCodes.ok,
  };
}
