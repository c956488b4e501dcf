import { text, texts, tree, type Tree } from '../../../tree.ts';
import { AwsError } from '../../errors.ts';
import type { Model } from '../../model.ts';
import { randomHex } from '../../random.ts';
import { requireRole } from './checks.ts';
import { type EksCluster, eksOf, inUse, invalid, listed, namesOf, now } from './state.ts';

export const clusterAdminPolicy = 'arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy';

const entry = 'access-entry';
const association = 'podidentityassociation';

export function policiesOf(cluster: EksCluster, principalArn: string | undefined): Map<string, Tree> {
  return cluster.parts(`policies of ${principalArn}`);
}

function defaultUsername(principalArn: string, type: string): string {
  if (type !== 'STANDARD') return 'system:node:{{EC2PrivateDNSName}}';
  const [, account, role] = /::(\d+):role\/(?:.*\/)?(.+)$/.exec(principalArn) ?? [];
  return role ? `arn:aws:sts::${account}:assumed-role/${role}/{{SessionName}}` : principalArn;
}

/** EKS fills in the user name, and the groups of nodes. `policies` apply to the whole cluster. */
export function addAccessEntry(cluster: EksCluster, params: Tree, policies: string[] = []): Tree {
  const [principalArn = '', type = 'STANDARD'] = [text(params, 'principalArn'), text(params, 'type')];
  const accessEntry = {
    clusterName: cluster.name,
    principalArn,
    type,
    accessEntryArn: cluster.arnOf(entry, principalArn.split(':').at(-1) ?? ''),
    username: text(params, 'username') ?? defaultUsername(principalArn, type),
    kubernetesGroups: type === 'STANDARD' ? texts(params, 'kubernetesGroups') : ['system:nodes'],
    createdAt: now(),
    tags: { ...tree(params, 'tags') },
  };
  cluster.parts(entry).set(principalArn, accessEntry);
  for (const policyArn of policies) {
    policiesOf(cluster, principalArn).set(policyArn, { policyArn, accessScope: { type: 'cluster', namespaces: [] } });
  }
  return accessEntry;
}

/** Access entries with their policies, and Pod Identity associations. */
export const eksAccess: Model = (region) => {
  const eks = eksOf(region);

  function withEntries(params: Tree): EksCluster {
    const cluster = eks.running(params);
    if (text(cluster.description, 'accessConfig.authenticationMode') !== 'CONFIG_MAP') return cluster;
    const message =
      "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.";
    throw new AwsError('InvalidRequestException', message);
  }

  const entryOf = (params: Tree): Tree => withEntries(params).part(entry, text(params, 'principalArn'));
  const policies = (params: Tree): Map<string, Tree> =>
    policiesOf(eks.cluster(params), text(entryOf(params), 'principalArn'));
  const associationOf = (params: Tree): Tree => eks.cluster(params).part(association, text(params, 'associationId'));

  function associationsFor(params: Tree): Map<string, Tree> {
    const matches = (item: Tree): boolean =>
      ['namespace', 'serviceAccount'].every((field) => params[field] === undefined || params[field] === item[field]);
    return new Map([...eks.cluster(params).parts(association)].filter(([, item]) => matches(item)));
  }

  return {
    handlers: {
      'eks:CreateAccessEntry': ({ params }) => {
        const cluster = withEntries(params);
        if (cluster.parts(entry).has(text(params, 'principalArn') ?? '')) {
          throw inUse('The specified access entry resource is already in use on this cluster.');
        }
        if (texts(params, 'kubernetesGroups').some((group) => group.startsWith('system:'))) {
          throw invalid('The kubernetes group name cannot start with system:');
        }
        return { accessEntry: addAccessEntry(cluster, params) };
      },
      'eks:DescribeAccessEntry': ({ params }) => ({ accessEntry: entryOf(params) }),
      'eks:ListAccessEntries': ({ params }) =>
        listed(region, 'accessEntries', namesOf(withEntries(params).parts(entry)), params),
      'eks:UpdateAccessEntry': ({ params }) => {
        const accessEntry = entryOf(params);
        if (accessEntry.type !== 'STANDARD') throw invalid('Only an access entry of type STANDARD can be updated');
        accessEntry.kubernetesGroups = texts(params, 'kubernetesGroups');
        accessEntry.username = params.username ?? defaultUsername(text(params, 'principalArn') ?? '', 'STANDARD');
        return { accessEntry };
      },
      'eks:DeleteAccessEntry': ({ params }) => {
        policies(params).clear();
        eks
          .cluster(params)
          .parts(entry)
          .delete(text(params, 'principalArn') ?? '');
        return {};
      },

      'eks:AssociateAccessPolicy': ({ params }) => {
        const policyArn = text(params, 'policyArn') ?? '';
        if (!policyArn.includes(':cluster-access-policy/'))
          throw invalid('The policyArn parameter format is not valid');
        const associatedAccessPolicy = { policyArn, accessScope: { namespaces: [], ...tree(params, 'accessScope') } };
        policies(params).set(policyArn, associatedAccessPolicy);
        return { associatedAccessPolicy };
      },
      'eks:DisassociateAccessPolicy': ({ params }) => {
        policies(params).delete(text(params, 'policyArn') ?? '');
        return {};
      },
      'eks:ListAssociatedAccessPolicies': ({ params }) =>
        listed(region, 'associatedAccessPolicies', policies(params), params),

      'eks:CreatePodIdentityAssociation': async ({ params }) => {
        const cluster = eks.running(params);
        if (associationsFor(params).size > 0) throw inUse('Association already exists');
        await requireRole(region, text(params, 'roleArn'), 'pods.eks.amazonaws.com');
        const associationId = `a-${randomHex('association', 17)}`;
        const { clientRequestToken, ...fields } = params;
        const made = {
          disableSessionTags: false,
          ...fields,
          associationId,
          associationArn: cluster.arnOf(association, associationId),
        };
        cluster.parts(association).set(associationId, made);
        return { association: made };
      },
      'eks:DescribePodIdentityAssociation': ({ params }) => ({ association: associationOf(params) }),
      'eks:ListPodIdentityAssociations': ({ params }) => {
        const summaries = [...associationsFor(params)].map(
          ([id, { roleArn, targetRoleArn, disableSessionTags, tags, ...summary }]) => [id, summary] as const,
        );
        return listed(region, 'associations', new Map(summaries), params);
      },
      'eks:UpdatePodIdentityAssociation': async ({ params }) => {
        const { clientRequestToken, ...fields } = params;
        if (fields.roleArn) await requireRole(region, text(params, 'roleArn'), 'pods.eks.amazonaws.com');
        return { association: Object.assign(associationOf(params), fields) };
      },
      'eks:DeletePodIdentityAssociation': ({ params }) => {
        const removed = associationOf(params);
        eks
          .cluster(params)
          .parts(association)
          .delete(text(params, 'associationId') ?? '');
        return { association: removed };
      },
    },
  };
};
