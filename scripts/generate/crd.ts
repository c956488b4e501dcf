import { z } from 'zod';
import { failureDomainList } from '../../api/cluster-fields.ts';
import { optional, text } from '../../api/fields.ts';
import type { Column, Crd } from '../../api/crds.ts';
import type { Version } from '../../api/resources.ts';
import { caInjection, webhookService } from './names.ts';
import { type Schema, toOpenApi } from './openapi.ts';

const age: Column = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };

const conversion = {
  strategy: 'Webhook',
  webhook: { conversionReviewVersions: ['v1'], clientConfig: { service: { ...webhookService, path: '/convert' } } },
};

export function schemaOf(kind: Crd, version: Version = 'v1beta2'): Schema {
  const status = version === 'v1beta3' ? kind.status?.extend({ failureDomains: failureDomainList }) : kind.status;
  const { properties } = toOpenApi(
    z.object({
      apiVersion: text('The API group and version of the object.'),
      kind: text('The kind of the object.'),
      spec: optional(kind.spec, 'The wanted state.'),
      ...(status && { status: optional(status, 'The observed state. Capstan can rebuild it at any time.') }),
    }),
  );
  return { type: 'object', description: kind.description, properties: { metadata: { type: 'object' }, ...properties } };
}

function crdVersion(kind: Crd, name: Version): object {
  if (name === 'v1beta1') {
    // Nothing can be written in this version, so its schema only has to let stored objects through unpruned.
    const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
    return { name, served: false, storage: false, schema: { openAPIV3Schema } };
  }
  return {
    name,
    served: true,
    storage: name === 'v1beta2',
    ...(kind.status && { subresources: { status: {} } }),
    additionalPrinterColumns: [...(kind.columns ?? []), age],
    schema: { openAPIV3Schema: schemaOf(kind, name) },
  };
}

export function crdOf(kind: Crd): object {
  const { group, plural, namespaced, versions, kind: name } = kind.resource;
  const converts = versions.length > 1;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${group}`,
      labels: {
        'cluster.x-k8s.io/provider': 'infrastructure-aws',
        'cluster.x-k8s.io/v1beta2': versions.filter((version) => version !== 'v1beta1').join('_'),
        // No Cluster owns an identity, so clusterctl must be told to move it and its Secret.
        ...(!namespaced && { 'clusterctl.cluster.x-k8s.io/move-hierarchy': '' }),
      },
      ...(converts && { annotations: caInjection }),
    },
    spec: {
      group,
      scope: namespaced ? 'Namespaced' : 'Cluster',
      names: {
        kind: name,
        listKind: `${name}List`,
        plural,
        singular: name.toLowerCase(),
        shortNames: [kind.shortName],
        categories: ['cluster-api'],
      },
      ...(converts && { conversion }),
      versions: versions.map((version) => crdVersion(kind, version)),
    },
  };
}
