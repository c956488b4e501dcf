import { text, texts, trees, type Tree } from '../../tree.ts';
import { checkFilterLimits, compileFilters } from '../ec2/filters.ts';
import { allKinds, idOf, idParameter, infoOf, notFound, type Ec2Kind } from '../ec2/kinds.ts';
import { AwsError } from '../errors.ts';
import type { Exchange, Model } from '../model.ts';
import { page } from '../paging.ts';

/** Parameters that select like a filter. */
const selectors = { GroupName: 'group-name', PublicIp: 'public-ip' };

export function reservationsOf(instances: Tree[]): Tree[] {
  const reservations = new Map<unknown, Tree & { instancesSet: Tree[] }>();
  for (const { reservationId, ownerId, ...instance } of instances) {
    const reservation = reservations.get(reservationId) ?? { reservationId, ownerId, instancesSet: [] as Tree[] };
    reservation.instancesSet.push(instance);
    reservations.set(reservationId, reservation);
  }
  return [...reservations.values()];
}

function requestedSize(kind: Ec2Kind, params: Tree): number {
  if (params.MaxResults === undefined) return Infinity;
  const size = Number(text(params, 'MaxResults'));
  const { maxPage = 1000 } = infoOf(kind);
  if (params[idParameter(kind)] && kind !== 'nat-gateway') {
    const message = `The parameter ${infoOf(kind).id} cannot be used with the parameter maxResults`;
    throw new AwsError('InvalidParameterCombination', message);
  }
  if (size >= 5 && size <= maxPage) return size;
  throw new AwsError(
    'InvalidParameterValue',
    `Value ( ${size} ) for parameter maxResults is invalid. Expecting 5 to ${maxPage}.`,
  );
}

/** The ids that a call is confined to, which spares a look at all others. */
function candidateIds(kind: Ec2Kind, params: Tree): string[] | undefined {
  const byFilter = trees(params, 'Filter').find(({ Name }) => Name === `${kind}-id`);
  const ids = params[idParameter(kind)] ? texts(params, idParameter(kind)) : texts(byFilter, 'Value');
  return ids.length > 0 && !ids.some((id) => /[*?]/.test(id)) ? ids : undefined;
}

/** Answers EC2's describes with AWS's ids, filters, limits and pages. */
export const describes: Model = (region) => {
  async function describe(kind: Ec2Kind, { params, outside }: Exchange): Promise<Tree> {
    const size = requestedSize(kind, params);
    const selected = Object.entries(selectors).flatMap(([key, Name]) =>
      params[key] ? { Name, Value: params[key] } : [],
    );
    const passes = compileFilters(kind, { Filter: [...trees(params, 'Filter'), ...selected] });
    const all = await region.list(kind, candidateIds(kind, params));
    const visible = outside ? all : all.filter((item) => !region.unseen.has(idOf(kind, item)));

    const ids = texts(params, idParameter(kind));
    const found = new Set(visible.map((item) => idOf(kind, item)));
    const missing = ids.find((id) => !found.has(id));
    if (missing) throw notFound(kind, missing);

    const unpaged = outside || ids.length > 0 || kind === 'address';
    const limit = unpaged ? size : Math.min(size, region.settings.pageSize);
    const { items, token } = page(visible.filter(passes), (item) => idOf(kind, item), limit, text(params, 'NextToken'));
    return { [infoOf(kind).set]: kind === 'instance' ? reservationsOf(items) : items, nextToken: token };
  }

  return {
    handlers: {
      'ec2:*': (call, next) => {
        checkFilterLimits(call.params);
        const kind = allKinds.find((each) => infoOf(each).describe === call.action);
        return kind ? describe(kind, call) : next();
      },
    },
  };
};
