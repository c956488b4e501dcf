import type { KindRules } from './admission/kind-rules.ts';
import { answerReview, mutate, validate } from './admission/review.ts';
import { convertReview, type ConversionReview } from './conversion/index.ts';
import { kinds } from './kinds/index.ts';

/** One entry of a webhook configuration. Each fails closed, has no side effects and needs matchPolicy Equivalent. */
export interface Hook {
  name: string;
  path: string;
  type: 'mutating' | 'validating';
  kind: string;
  group: string;
  version: string;
  plural: string;
  operations: ('CREATE' | 'UPDATE' | 'DELETE')[];
}

function hookFor({ resource, protectable }: KindRules, type: Hook['type']): Hook {
  const { kind, group, version, plural } = resource;
  const [verb, prefix] = type === 'mutating' ? ['mutate', 'default'] : ['validate', 'validation'];
  const name = `${prefix}.${kind.toLowerCase()}.${group}`;
  const path = `/${verb}-${group.replaceAll('.', '-')}-${version}-${kind.toLowerCase()}`;
  const operations: Hook['operations'] = ['CREATE', 'UPDATE'];
  if (protectable && type === 'validating') operations.push('DELETE');
  return { name, path, type, kind, group, version, plural, operations };
}

/** The hooks to register. A kind without defaults needs no call to its mutating path. */
export const hooks: Hook[] = kinds.flatMap((rules) => [
  ...(rules.setDefaults ? [hookFor(rules, 'mutating')] : []),
  hookFor(rules, 'validating'),
]);

/** The JSON handler of each path that the webhook server serves. */
export function webhookRoutes({ gates }: { gates: Record<string, boolean> }): Map<string, (body: unknown) => unknown> {
  const routes = new Map<string, (body: unknown) => unknown>();
  routes.set('/convert', (body) => convertReview((body ?? {}) as ConversionReview));
  for (const rules of kinds) {
    routes.set(hookFor(rules, 'mutating').path, (body) => answerReview(body, (request) => mutate(rules, request)));
    routes.set(hookFor(rules, 'validating').path, (body) =>
      answerReview(body, (request) => validate(rules, request, gates)),
    );
  }
  return routes;
}
