import type { AllowedNamespaces, LabelSelector } from '../../api/identities.ts';

type Labels = Record<string, string>;

/** Absent allows none and `{}` allows all; otherwise the list or a selector with at least one term has to match. */
export function allowsNamespace(
  allowed: AllowedNamespaces | null | undefined,
  namespace: string,
  labelsOf: () => Labels,
): boolean {
  if (!allowed) return false;
  const { list, selector = {} } = allowed;
  const selects = Object.keys(selector.matchLabels ?? {}).length + (selector.matchExpressions ?? []).length > 0;
  if (!list && !selects) return true;
  return !!list?.includes(namespace) || (selects && matches(selector, labelsOf()));
}

function matches({ matchLabels = {}, matchExpressions = [] }: LabelSelector, labels: Labels): boolean {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  return [...equalities, ...matchExpressions].every(({ key, operator, values = [] }) => {
    const exists = Object.hasOwn(labels, key);
    const among = exists && values.includes(labels[key] ?? '');
    return { In: among, NotIn: !among, Exists: exists, DoesNotExist: !exists }[operator] === true;
  });
}
