import type { Aws } from '../account/aws.ts';
import { attribute, type Attribution } from './attribution.ts';
import type { Listing, Located } from './item.ts';

export type Surveyed = Located & Attribution;

export interface Gap {
  /** Absent where the credentials did not even show their account. */
  account?: string;
  message: string;
}

export interface Survey {
  /** In the order in which they can be deleted. */
  resources: Surveyed[];
  gaps: Gap[];
}

/** One account and region, with every set of credentials that leads there. */
export type Place = [Aws, ...Aws[]];

export const globalRegion = 'global';

async function listWithAny([aws, next, ...rest]: Place, listing: Listing): Promise<Located[]> {
  const place = {
    kind: listing.kind,
    account: aws.accountId,
    region: listing.isGlobal ? globalRegion : aws.region,
    aws,
  };
  try {
    const items = await listing.list(aws.uncached());
    return items.map((item) => ({ ...item, ...place })).sort((a, b) => (a.id < b.id ? -1 : 1));
  } catch (error) {
    if (!next) throw error;
    return listWithAny([next, ...rest], listing);
  }
}

export async function survey(places: Place[], stages: Listing[][]): Promise<Survey> {
  const gaps: Gap[] = [];
  const firstOfEach = places.filter((place) => place === places.find(([aws]) => aws.accountId === place[0].accountId));
  const lists = stages.flat().flatMap((listing) =>
    (listing.isGlobal ? firstOfEach : places).map((place) =>
      listWithAny(place, listing).catch((error: Error) => {
        const [{ accountId: account, region }] = place;
        const where = `account ${account}${listing.isGlobal ? '' : `, ${region}`}`;
        gaps.push({ account, message: `cannot list the kind ${listing.kind} in ${where}: ${error.message}` });
        return [];
      }),
    ),
  );
  const resources = attribute((await Promise.all(lists)).flat());
  return { resources, gaps: gaps.sort((a, b) => (a.message < b.message ? -1 : 1)) };
}
