import { count, table } from '../shared/output.ts';
import type { Adoption, ClusterAdoption } from './plan.ts';

function adoptionLines({ owner, retags, takenFrom }: Adoption): string[] {
  const rows = retags.map(({ resource: { kind, id, binding } }) => {
    return ['   ', kind, id, binding ? `from ${binding.address ?? `owner id ${binding.id}`}` : 'has no owner tag'];
  });
  const what = retags.length > 0 ? `takes ${count(retags.length, 'resource')}` : 'gets the owner id of its resources';
  return [
    `  ${owner.address} ${what}`,
    ...takenFrom.map(({ address }) => `     ${address} loses them, although it still exists`),
    ...(rows.length > 0 ? [table(rows)] : []),
  ];
}

export function toText(plans: ClusterAdoption[]): string {
  const sections = plans.map(({ head, adoptions, notes, problems }) => [
    `Cluster ${head.namespace}/${head.cluster}${adoptions.length + problems.length > 0 ? '' : ': nothing to adopt'}`,
    ...adoptions.flatMap(adoptionLines),
    ...notes.map((note) => `  note: ${note}`),
    ...problems.map((problem) => `  ! ${problem}`),
  ]);
  return sections.flat().join('\n');
}

export function toData({ head, adoptions, notes, problems }: ClusterAdoption): object {
  const objects = adoptions.map(({ owner, ownerId, retags, takenFrom }) => ({
    address: owner.address,
    ownerId,
    takenFrom: takenFrom.map(({ address }) => address),
    resources: retags.map(({ resource: { kind, id, binding }, tags }) => ({ kind, id, from: binding?.address, tags })),
  }));
  return { namespace: head.namespace, name: head.cluster, objects, notes, problems };
}
