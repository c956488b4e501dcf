// Who may use an EKS cluster's API.
import { z } from 'zod';
import { flag, optional, required, strings, text, textMap, texts } from './fields.ts';

export const accessConfig = z.object({
  authenticationMode: optional(
    z.enum(['config_map', 'api', 'api_and_config_map']).default('config_map'),
    'Whether access comes from the aws-auth ConfigMap, access entries or both. It can only move towards api.',
  ),
  bootstrapClusterCreatorAdminPermissions: optional(
    z.boolean().default(true),
    'Makes the identity that creates the cluster its administrator. Read at creation only.',
  ),
});
export type AccessConfig = z.input<typeof accessConfig>;

const accessPolicy = z.object({
  policyARN: required(z.string(), 'The ARN of an EKS access policy.'),
  accessScope: required(
    z.object({
      type: optional(z.enum(['cluster', 'namespace']).default('cluster'), 'The whole cluster, or some namespaces.'),
      namespaces: optional(strings.min(1), 'The namespaces, for type namespace.'),
    }),
    'Where the policy applies.',
  ),
});
export type AccessPolicy = z.input<typeof accessPolicy>;

export const accessEntry = z.object({
  principalARN: required(z.string(), 'The IAM role or user.'),
  type: optional(
    z
      .enum(['standard', 'ec2_linux', 'ec2_windows', 'fargate_linux', 'ec2', 'hybrid_linux', 'hyperpod_linux'])
      .default('standard'),
    'standard for people and programs; the others are for kinds of nodes.',
  ),
  kubernetesGroups: texts('The Kubernetes groups that the principal joins.'),
  username: text('The Kubernetes user name. Unset lets EKS pick one.'),
  accessPolicies: optional(z.array(accessPolicy).max(20), 'The access policies that the principal gets.'),
});
export type AccessEntry = z.input<typeof accessEntry>;

const kubernetesUser = {
  username: required(z.string(), 'The Kubernetes user name.'),
  groups: required(strings, 'The Kubernetes groups.'),
};
const roleMapping = z.object({ rolearn: required(z.string().min(31), 'The IAM role.'), ...kubernetesUser });
const userMapping = z.object({ userarn: required(z.string().min(31), 'The IAM user.'), ...kubernetesUser });
export type RoleMapping = z.input<typeof roleMapping>;

export const iamAuthenticatorConfig = z.object({
  mapRoles: optional(z.array(roleMapping), 'IAM roles to let in.'),
  mapUsers: optional(z.array(userMapping), 'IAM users to let in.'),
});

export const oidcIdentityProviderConfig = z.object({
  identityProviderConfigName: required(z.string(), 'The name of the configuration in EKS.'),
  issuerUrl: required(z.string(), 'The https URL of the issuer, as in the iss claim.'),
  clientId: required(z.string(), 'The audience that tokens must name.'),
  usernameClaim: text('The claim that gives the user name. Unset means sub.'),
  usernamePrefix: text('Text put before each user name; - means none.'),
  groupsClaim: text('The claim that gives the groups.'),
  groupsPrefix: text('Text put before each group.'),
  requiredClaims: textMap('Claims that a token must carry, with these values.'),
  tags: textMap('Tags for the configuration.'),
});
export type OidcIdentityProviderConfig = z.input<typeof oidcIdentityProviderConfig>;

export const podIdentityAssociation = z.object({
  serviceAccountNamespace: required(z.string(), 'The namespace of the service account.'),
  serviceAccountName: required(z.string(), 'The name of the service account.'),
  roleARN: required(z.string(), 'The IAM role that its pods get. It must trust pods.eks.amazonaws.com.'),
  targetRoleARN: text('A role, possibly in another account, that roleARN assumes on behalf of the pods.'),
  disableSessionTags: flag('Leaves out the session tags that name the cluster, namespace and pod.'),
});
export type PodIdentityAssociation = z.input<typeof podIdentityAssociation>;
