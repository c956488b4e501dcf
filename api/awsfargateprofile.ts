import { z } from 'zod';
import { conditionFields, failureFields } from './conditions.ts';
import { roleFields } from './eks-role.ts';
import { optional, required, text, textMap, texts } from './fields.ts';
import type { ApiObject } from './kind.ts';

const selector = z.object({
  namespace: text('The namespace of the pods.'),
  labels: textMap('Labels that the pods must all have.'),
});

export const awsFargateProfileSpec = z.object({
  clusterName: required(z.string().min(1), 'The name of the Cluster that the profile belongs to.'),
  profileName: text('The name in EKS. If unset, one made from the namespace and name is filled in.'),
  subnetIDs: texts("The private subnets that pods run in. Unset means the control plane's."),
  selectors: optional(z.array(selector), 'A pod that matches any of these runs on Fargate.'),
  additionalTags: textMap('Tags for the profile and a created role.'),
  ...roleFields,
});

export const awsFargateProfileStatus = z.object({
  ready: optional(z.boolean().default(false), 'True while the profile is active.'),
  ...failureFields,
  ...conditionFields,
});

export type AWSFargateProfileSpec = z.input<typeof awsFargateProfileSpec>;
export type AWSFargateProfile = ApiObject<AWSFargateProfileSpec, z.input<typeof awsFargateProfileStatus>>;
