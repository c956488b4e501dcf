import * as sdk from '@aws-sdk/client-iam';
import { allPages } from '../account/lookup.ts';
import { allow } from '../declarations/grants.ts';
import { policiesByRole, roleByName } from '../iam/lookups.ts';
import { removeRole } from '../iam/role.ts';
import { iam } from '../iam/service.ts';
import { fromTagList, toTagList } from '../tags.ts';
import { describeEach, type Listing } from './item.ts';

/** Tags take one call for each role, and an account can have thousands. Capstan's all trust EKS or EC2. */
function mayBeOurs({ Path, AssumeRolePolicyDocument = '' }: sdk.Role): boolean {
  return (
    !Path?.startsWith('/aws-service-role/') && /(ec2|eks|eks-fargate-pods)\.amazonaws/.test(AssumeRolePolicyDocument)
  );
}

export const roles: Listing = {
  kind: 'iam-role',
  isGlobal: true,
  order: { stage: 'access', position: 1 },
  permissions: [allow('iam', 'GetRole ListRoles')],
  async list(aws) {
    const all = await allPages(async (Marker) => {
      const page = await aws.send(iam, new sdk.ListRolesCommand({ Marker, MaxItems: 1000 }));
      return [page.Roles, page.Marker];
    });
    return describeEach(all.filter(mayBeOurs), async ({ RoleName: name = '', Arn: id = '' }) => ({
      id,
      name,
      tags: fromTagList((await aws.read(roleByName, name))?.Tags),
      setTags: (view, tags) => view.send(iam, new sdk.TagRoleCommand({ RoleName: name, Tags: toTagList(tags) })),
      removal: async (view) => removeRole({ name }, await view.read(policiesByRole, name)).changes ?? [],
    }));
  },
};
