import type { KubeObject } from '../../sandbox/kube/client.ts';

/** CRDs without a schema or a controller, for another project's kinds. */
export function bareCrds(group: string, ...kinds: string[]): KubeObject[] {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return kinds.map((kind) => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${kind.toLowerCase()}s.${group}`,
      annotations: { 'api-approved.kubernetes.io': 'unapproved, a stand-in' },
    },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural: `${kind.toLowerCase()}s` },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  }));
}

export const certManagerCrds = bareCrds('cert-manager.io', 'Issuer', 'Certificate');
