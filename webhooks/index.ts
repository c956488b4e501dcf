import { deletionProtectionAnnotation } from '../api/annotations.ts';
import { clusters, machinePools } from '../api/resources.ts';
import type { KindRules } from './admission/kind-rules.ts';
import { answerReview, mutate, validate } from './admission/review.ts';
import { convertReview, type ConversionReview } from './conversion/index.ts';
import { allRules } from './kinds/index.ts';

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
  /** In CEL. Requests that do not meet it never reach the manager. */
  condition?: string;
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
export const hooks: Hook[] = allRules.flatMap((rules) => [
  ...(rules.setDefaults ? [hookFor(rules, 'mutating')] : []),
  hookFor(rules, 'validating'),
]);

const guardedKinds = [clusters, machinePools].map((resource): KindRules => ({
  resource,
  check: () => undefined,
  protectable: true,
}));

/**
 * Once one of Cluster API's objects is being deleted nothing can call that off, so full protection has to refuse the
 * request. Objects without the annotation, other providers' among them, do not depend on this manager.
 */
export const deletionGuards: Hook[] = guardedKinds.map((rules) => ({
  ...hookFor(rules, 'validating'),
  name: `protection.${rules.resource.kind.toLowerCase()}.aws.cluster.x-k8s.io`,
  operations: ['DELETE'],
  condition: `has(oldObject.metadata.annotations) && '${deletionProtectionAnnotation}' in oldObject.metadata.annotations`,
}));

/** The JSON handler of each path that the webhook server serves. */
export function webhookRoutes({ gates }: { gates: Record<string, boolean> }): Map<string, (body: unknown) => unknown> {
  const routes = new Map<string, (body: unknown) => unknown>();
  routes.set('/convert', (body) => convertReview((body ?? {}) as ConversionReview));
  for (const rules of allRules) {
    routes.set(hookFor(rules, 'mutating').path, (body) => answerReview(body, (request) => mutate(rules, request)));
  }
  for (const rules of [...allRules, ...guardedKinds]) {
    routes.set(hookFor(rules, 'validating').path, (body) =>
      answerReview(body, (request) => validate(rules, request, gates)),
    );
  }
  return routes;
}
