import type { Kube, KubeObject } from '../kube/client.ts';
import { installCrds } from '../kube/install.ts';
import type { Tree } from '../tree.ts';

const namespace = 'kube-system';
const rbac = 'rbac.authorization.k8s.io';

function daemonSet(name: string, env: Tree[]): KubeObject {
  const labels = { 'k8s-app': name, 'app.kubernetes.io/managed-by': 'Helm' };
  const template = { metadata: { labels }, spec: { containers: [{ name, image: name, env }] } };
  return {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { namespace, name, labels },
    spec: { selector: { matchLabels: labels }, template },
  };
}

const eniConfigs: KubeObject = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'eniconfigs.crd.k8s.amazonaws.com' },
  spec: {
    group: 'crd.k8s.amazonaws.com',
    scope: 'Cluster',
    names: { kind: 'ENIConfig', plural: 'eniconfigs' },
    versions: [
      {
        name: 'v1alpha1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

/** The VPC CNI and kube-proxy, as far as a provider deals with them. EKS installs the first with Helm's labels. */
export async function installStockAddons(kube: Kube): Promise<void> {
  const name = 'aws-node';
  const env = { AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'false', ENABLE_PREFIX_DELEGATION: 'false', WARM_ENI_TARGET: '1' };
  const objects: KubeObject[] = [
    daemonSet(
      name,
      Object.entries(env).map(([variable, value]) => ({ name: variable, value })),
    ),
    daemonSet('kube-proxy', []),
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name } },
    { apiVersion: `${rbac}/v1`, kind: 'ClusterRole', metadata: { name } },
    {
      apiVersion: `${rbac}/v1`,
      kind: 'ClusterRoleBinding',
      metadata: { name },
      roleRef: { apiGroup: rbac, kind: 'ClusterRole', name },
      subjects: [{ kind: 'ServiceAccount', namespace, name }],
    },
  ];
  await Promise.all([installCrds(kube, [eniConfigs]), ...objects.map((object) => kube.create(object))]);
}
