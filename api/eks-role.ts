import { text, texts } from './fields.ts';

export const roleFields = {
  roleName: text('The IAM role. If unset, a default name is filled in. With the EKSEnableIAM gate it is created.'),
  rolePath: text('The IAM path of a created role.'),
  rolePermissionsBoundary: text('The ARN of the permissions boundary of a created role.'),
};

export const roleAdditionalPolicies = texts('The ARNs of more policies for the role. Needs the EKSAllowAddRoles gate.');
