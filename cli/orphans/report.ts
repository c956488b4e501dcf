import { count, table } from '../shared/output.ts';
import type { Orphan } from './find.ts';
import type { Findings } from './search.ts';

function ownerOf({ binding, ownerId }: Orphan): string {
  return [ownerId, binding?.address].filter(Boolean).join('@');
}

export function orphanTable(orphans: Orphan[]): string[] {
  const rows = orphans.map((each) => {
    const { account, region, kind, id, tags, name, cluster = '', reason, kept } = each;
    const why = kept ? `${reason}; keep it: ${kept}` : reason;
    return [account, region, kind, id, tags.Name ?? name ?? '', cluster, ownerOf(each), why];
  });
  const head = ['ACCOUNT', 'REGION', 'KIND', 'ID', 'NAME', 'CLUSTER', 'OWNER', 'REASON'];
  return rows.length > 0 ? [table([head, ...rows]), ''] : [];
}

export function toText({ orphans, gaps, accounts, regions }: Findings): string {
  const place = `account${accounts.length > 1 ? 's' : ''} ${[...accounts, ...regions].join(', ')}`;
  const caution = ' Before you delete any, make sure that no other management cluster uses them.';
  const summary = `${count(orphans.length, 'orphan')} in ${place}.${orphans.length > 0 ? caution : ''}`;
  return [...orphanTable(orphans), ...gaps.map(({ message }) => message), summary].join('\n');
}

export function toData({ accounts, regions, orphans, gaps }: Findings): object {
  return {
    ...{ account: accounts[0], accounts, regions },
    orphans: orphans.map(({ account, region, kind, id, tags, cluster, namespace, ownerId, binding, reason, kept }) => ({
      ...{ account, region, kind, id, tags, cluster, namespace, ownerId, address: binding?.address, reason, kept },
    })),
    gaps: gaps.map(({ message }) => message),
  };
}
