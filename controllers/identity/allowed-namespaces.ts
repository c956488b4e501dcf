import type { AllowedNamespaces } from '../../api/identities.ts';
import { matchesSelector } from '../../runtime/selectors.ts';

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
  return !!list?.includes(namespace) || (selects && matchesSelector(selector, labelsOf()));
}
