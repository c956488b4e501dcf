import type { AllowedNamespaces } from '../../api/identities.ts';
import { hasNoTerms, matchesSelector } from '../../runtime/selectors.ts';

type Labels = Record<string, string>;

/** As in CAPA: unset allows no namespace, and `{}` or `{selector: {}}` allows all. */
export function allowsNamespace(
  allowed: AllowedNamespaces | null | undefined,
  namespace: string,
  labelsOf: () => Labels,
): boolean {
  if (!allowed) return false;
  const { list, selector = {} } = allowed;
  if (!list && !selector.matchLabels && !selector.matchExpressions) return true;
  const selects = !hasNoTerms(selector);
  return !!list?.includes(namespace) || (selects && matchesSelector(selector, labelsOf()));
}

/** What to do about a namespace that is not allowed. */
export function howToAllow(allowed: AllowedNamespaces | null | undefined): string {
  const cure = 'add the namespace to its spec.allowedNamespaces';
  const { selector } = allowed ?? {};
  const looksOpen = selector && (selector.matchLabels ?? selector.matchExpressions) && hasNoTerms(selector);
  return looksOpen ? `its selector has no terms, and so matches no namespace; ${cure}` : cure;
}
