import * as sdk from '@aws-sdk/client-iam';
import { allPages } from '../account/lookup.ts';
import { policiesByRole, roleByName } from '../iam/lookups.ts';
import { deleteOidcProvider, oidcProviderByArn } from '../iam/oidc-provider.ts';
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

export const oidcProviders: Listing = {
  kind: 'oidc-provider',
  isGlobal: true,
  async list(aws) {
    const { OpenIDConnectProviderList = [] } = await aws.send(iam, new sdk.ListOpenIDConnectProvidersCommand({}));
    return describeEach(OpenIDConnectProviderList, async ({ Arn: id = '' }) => ({
      id,
      tags: (await aws.read(oidcProviderByArn, id))?.tags ?? {},
      setTags: (view, tags) =>
        view.send(
          iam,
          new sdk.TagOpenIDConnectProviderCommand({ OpenIDConnectProviderArn: id, Tags: toTagList(tags) }),
        ),
      removal: () => [deleteOidcProvider(id)],
    }));
  },
};
