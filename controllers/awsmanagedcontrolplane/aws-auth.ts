import type { Aws } from '../../cloud/account/aws.ts';
import { type NodeIdentities, nodeRoleNames } from '../../cloud/eks/node-roles.ts';
import { type Plan, type Resource, resource } from '../../cloud/engine/resource.ts';
import { words } from '../../cloud/journal/codecs.ts';
import { entry, note } from '../../cloud/journal/entry.ts';
import { configMaps } from '../../runtime/objects.ts';
import { awsAuth, planAwsAuth } from '../../workload/aws-auth.ts';
import type { ControlPlanePass } from './resources.ts';
import { inWorkload, workloadChange, type WorkloadNeeds } from './workload-steps.ts';

const awsAuthCondition = {
  type: 'IAMAuthenticatorConfigured',
  failedReason: 'IAMAuthenticatorConfigurationFailed',
};

/** The ids of the mappings that are ours. */
const mappingsEntry = entry('aws-auth', words);

/** aws-auth does not match a role's ARN with its path in it. */
async function nodeRoleArns(aws: Aws, nodes: NodeIdentities): Promise<string[]> {
  return (await nodeRoleNames(aws, nodes)).map((name) => `arn:${aws.partition}:iam::${aws.accountId}:role/${name}`);
}

export function awsAuthResource(pass: ControlPlanePass, needs: WorkloadNeeds, nodes: NodeIdentities): Resource {
  const { claim, object } = pass;
  const { mapRoles = [], mapUsers = [] } = object.spec.iamAuthenticatorConfig ?? {};
  const mappings = [...mapRoles, ...mapUsers];
  return resource({
    id: 'aws-auth',
    condition: awsAuthCondition,
    needs,
    async observe(aws, { cluster }) {
      const mode = cluster?.accessConfig?.authenticationMode ?? 'CONFIG_MAP';
      // In the other modes EKS lets managed nodes in with an access entry, and in the last it ignores the ConfigMap.
      if (mode === 'API') return undefined;
      const roleArns = await nodeRoleArns(aws, mode === 'CONFIG_MAP' ? nodes : { ...nodes, managedRoles: [] });
      if (roleArns.length + mappings.length === 0 && !claim.get(mappingsEntry)) return undefined;
      const read = inWorkload(pass, 'read the ConfigMap aws-auth', (client) => client.get(configMaps, awsAuth));
      return { roleArns, configMap: await read };
    },
    diff(observed): Plan {
      if (!observed) return {};
      const { roleArns, configMap } = observed;
      const { data, ours } = planAwsAuth(configMap?.data ?? {}, {
        nodeRoleArns: roleArns,
        mappings,
        earlier: claim.get(mappingsEntry) ?? [],
        mayHaveStaleCopies: claim.takenOver,
      });
      const verb = configMap ? 'update' : 'create';
      const wanted = { metadata: awsAuth, ...configMap, data: { ...configMap?.data, ...data } };
      const write = workloadChange(pass, verb, 'the ConfigMap aws-auth', (client) => client[verb](configMaps, wanted));
      return { notes: [note(mappingsEntry, ours)], changes: Object.keys(data).length > 0 ? [write] : [] };
    },
  });
}
