import type { IdentityRef } from '../../api/identities.ts';
import { awsClusters } from '../../api/resources.ts';
import type { Aws } from '../../cloud/account/aws.ts';
import { type Gap, type Place, survey } from '../../cloud/inventory/survey.ts';
import { groupBy } from '../../cloud/lists.ts';
import { refText } from '../../controllers/identity/store.ts';
import type { KubeClient } from '../../runtime/client.ts';
import { messageOf } from '../../runtime/errors.ts';
import { loadKubeconfig } from '../../runtime/kubeconfig.ts';
import { Accounts } from '../shared/accounts.ts';
import { configuredRegion, sessionsFor } from '../shared/aws.ts';
import { listingsByStage } from '../shared/declarations.ts';
import { type OwnerObject, listOwners } from '../shared/owners.ts';
import { readOnlyClient, requireManagementCluster } from '../shared/kube.ts';
import { findOrphans, type Orphan } from './find.ts';
import type { OrphansFlags } from './flags.ts';

export interface Findings {
  /** That of the user's own credentials comes first. */
  accounts: string[];
  regions: string[];
  orphans: Orphan[];
  gaps: Gap[];
}

async function allOwners(clients: KubeClient[]): Promise<OwnerObject[]> {
  return (await Promise.all(clients.map(listOwners))).flat();
}

async function regionsToSearch(clients: KubeClient[], flags: OrphansFlags): Promise<string[]> {
  const named = flags.region ?? [
    ...(await allOwners(clients)).map(({ object }) => object.spec.region),
    await configuredRegion(),
  ];
  const regions = [...new Set(named)].flatMap((region) => region || []).sort();
  if (regions.length === 0) throw new Error('there is no cluster to take a region from: pass --region');
  return regions;
}

/**
 * Searches every account in every region, since the leaked cluster may have been the account's only one in its region.
 */
async function reach(all: Accounts[], regions: string[]): Promise<{ places: Place[]; gaps: Gap[] }> {
  const gaps: Gap[] = [];
  const noting =
    (what: string) =>
    (error: unknown): never[] => {
      gaps.push({ message: `cannot ${what}: ${messageOf(error)}` });
      return [];
    };
  const connect = (accounts: Accounts, identity?: IdentityRef): Promise<Aws | never[]>[] =>
    regions.map((region) => {
      const who = identity ? refText(identity) : 'your own credentials';
      return accounts.connect(region, identity).catch(noting(`use ${who} in ${region}`));
    });
  const attempts = all.slice(0, 1).flatMap((accounts) => connect(accounts));
  for (const accounts of all) {
    const identities = await accounts.identities().catch(noting('see the identities'));
    attempts.push(...identities.flatMap((identity) => connect(accounts, identity)));
  }
  const views = (await Promise.all(attempts)).flat();
  gaps.sort((a, b) => (a.message < b.message ? -1 : 1));
  if (views.length === 0) throw new Error(gaps.map(({ message }) => message).join('\n'));
  return { places: [...groupBy(views, (aws) => `${aws.accountId} ${aws.region}`).values()] as Place[], gaps };
}

export async function search(flags: OrphansFlags): Promise<Findings> {
  const clients = (flags.kubeconfig ?? [undefined]).map((file) => readOnlyClient(loadKubeconfig(file)));
  await Promise.all(clients.map((client) => requireManagementCluster(client, awsClusters)));
  const regions = await regionsToSearch(clients, flags);
  const sessions = sessionsFor({ serviceEndpoints: flags.serviceEndpoints, readOnly: !flags.delete });
  const { places, gaps } = await reach(
    clients.map((client) => new Accounts(sessions, client, flags.managerNamespace)),
    regions,
  );
  const found = await survey(places, listingsByStage);
  return {
    accounts: [...new Set(places.map(([aws]) => aws.accountId))],
    regions,
    // The objects are read after AWS. Each stores its owner id before it creates anything, so a resource that was just
    // made does not look like an orphan.
    orphans: findOrphans(found.resources, await allOwners(clients)),
    gaps: [...gaps, ...found.gaps],
  };
}
