import type { ResourceType } from '../../api/kind.ts';
import {
  bootstrapKinds,
  clusters,
  controlPlaneGroup,
  identityKinds,
  kinds,
  machineDeployments,
  machinePools,
  machines,
  machineSets,
  reconciledKinds,
} from '../../api/resources.ts';

interface Rule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
}

const read = ['get', 'list', 'watch'];
const write = [...read, 'update', 'patch'];

const rule = (verbs: string[], group: string, ...resources: string[]): Rule => ({
  apiGroups: [group],
  resources,
  verbs,
});

/** One rule for each API group among `types`. */
function allow(verbs: string[], types: ResourceType<unknown>[], subresource = ''): Rule[] {
  return [...new Set(types.map(({ group }) => group))].map((group) =>
    rule(verbs, group, ...types.filter((type) => type.group === group).map(({ plural }) => plural + subresource)),
  );
}

const reconciled = Object.values(reconciledKinds);
const isTemplate = ({ kind }: ResourceType<unknown>): boolean => kind.endsWith('Template');

const rules = [
  // Our own kinds: finalizers, annotations, filled-in fields and status. Of a template, only the status is written.
  allow(write, [...reconciled.filter((type) => !isTemplate(type)), ...Object.values(identityKinds)]),
  allow(read, reconciled.filter(isTemplate)),
  allow(write, reconciled, '/status'),

  // The default identity, and one AWSMachine for each instance of a pool.
  allow(['create'], [kinds.AWSClusterControllerIdentity]),
  allow(['create', 'delete'], [kinds.AWSMachine]),

  // Nothing else deletes a Fargate profile before its Cluster is gone.
  allow(['delete'], [kinds.AWSFargateProfile]),

  // Some API servers demand this of whoever names these kinds as a blocking owner.
  allow(
    ['update'],
    [
      kinds.AWSMachinePool,
      kinds.AWSClusterStaticIdentity,
      kinds.AWSManagedControlPlane,
      ...Object.values(bootstrapKinds),
    ],
    '/finalizers',
  ),

  // Cluster API. An autoscaler's count is copied to the MachinePool, and the Machine of a vanished instance is deleted.
  allow(read, [clusters, machines, machinePools, machineDeployments, machineSets]),
  allow(['patch'], [machinePools]),
  allow(['delete'], [machines]),

  // The Kubernetes version of any provider's control plane.
  rule(read, controlPlaneGroup, '*'),

  // The labels and taints of an autoscaled pool's nodes, for scaling from zero.
  rule(['get'], 'bootstrap.cluster.x-k8s.io', 'kubeadmconfigs'),

  // Bootstrap data, kubeconfigs and identities' keys. Some API servers demand `delete` of whoever adds an owner.
  rule([...write, 'create', 'delete'], '', 'secrets'),

  // Labels, for an identity's allowedNamespaces.
  rule(read, '', 'namespaces'),

  rule(['create', 'patch'], '', 'events'),

  // Checking who asks for metrics.
  rule(['create'], 'authentication.k8s.io', 'tokenreviews'),
  rule(['create'], 'authorization.k8s.io', 'subjectaccessreviews'),
].flat();

const apiGroup = 'rbac.authorization.k8s.io';
const name = 'capa-manager-role';

/** The manager's ClusterRole and its binding. */
export const managerRole = [
  { apiVersion: `${apiGroup}/v1`, kind: 'ClusterRole', metadata: { name }, rules },
  {
    apiVersion: `${apiGroup}/v1`,
    kind: 'ClusterRoleBinding',
    metadata: { name: 'capa-manager-rolebinding' },
    roleRef: { apiGroup, kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', name: 'capa-controller-manager', namespace: 'capa-system' }],
  },
];
