import type { KubeObject } from '../../../sandbox/kube/client.ts';
import { trees, type Tree } from '../../../sandbox/tree.ts';

export function condition(object: KubeObject, type: string): Tree | undefined {
  return trees(object, 'status.conditions').find((each) => each.type === type);
}

/** One line with the conditions that want attention, for failure messages. */
export function summary(object: KubeObject): string {
  const unmet = trees(object, 'status.conditions')
    .filter(({ type, status }) => (status === 'True') === (type === 'Paused'))
    .map(({ type, status, reason, message }) => `${type}=${status} ${reason ?? ''} ${message ?? ''}`.trim());
  const deleting = object.metadata.deletionTimestamp ? ` (deleting, held by ${object.metadata.finalizers})` : '';
  return `${object.kind} ${object.metadata.name}${deleting}: ${unmet.join('; ') || 'no unmet conditions'}`;
}
