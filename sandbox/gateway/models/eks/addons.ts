import { parseDocument } from 'yaml';
import { text, tree, type Tree } from '../../../tree.ts';
import type { Model } from '../../model.ts';
import { eksOf, inUse, invalid, listed, namesOf, now } from './state.ts';

function settingsOf(params: Tree, before: Tree = {}): Tree {
  const addonVersion = text(params, 'addonVersion') ?? text(before, 'addonVersion') ?? 'v1.0.0-eksbuild.1';
  if (!/^v\d+\.\d+\.\d+-eksbuild\.\d+$/.test(addonVersion)) throw invalid('Addon version specified is not supported');
  const configurationValues = text(params, 'configurationValues')?.trim() ?? before.configurationValues;
  if (parseDocument(text({ configurationValues }, 'configurationValues') ?? '').errors.length > 0) {
    throw invalid('ConfigurationValue provided in request is not supported');
  }
  // An update that names no role takes the role away.
  return { addonVersion, configurationValues, serviceAccountRoleArn: params.serviceAccountRoleArn, modifiedAt: now() };
}

/** Add-ons. Those named by the `eksAddonIssues` setting fail to install or update, with that issue. */
export const eksAddons: Model = (region) => {
  const eks = eksOf(region);

  function settle(addon: Tree, failed: string): boolean {
    const issue = region.settings.eksAddonIssues[text(addon, 'addonName') ?? ''];
    addon.health = { issues: issue ? [{ ...issue, resourceIds: [] }] : [] };
    // Pods that cannot be scheduled leave an add-on installed, but degraded.
    addon.status = !issue ? 'ACTIVE' : issue.code === 'InsufficientNumberOfReplicas' ? 'DEGRADED' : failed;
    return addon.status !== failed;
  }

  return {
    handlers: {
      'eks:CreateAddon': ({ params }) => {
        const cluster = eks.running(params);
        const addonName = text(params, 'addonName') ?? '';
        if (cluster.parts('addon').has(addonName)) throw inUse('Addon already exists.');
        const addon: Tree = {
          ...settingsOf(params),
          addonName,
          clusterName: cluster.name,
          addonArn: cluster.arnOf('addon', addonName),
          status: 'CREATING',
          health: { issues: [] },
          createdAt: now(),
          tags: { ...tree(params, 'tags') },
        };
        cluster.parts('addon').set(addonName, addon);
        region.after(region.settings.eksUpdating, () => addon.status === 'CREATING' && settle(addon, 'CREATE_FAILED'));
        return { addon };
      },

      'eks:UpdateAddon': ({ params }) => {
        const cluster = eks.running(params);
        const addon = cluster.part('addon', text(params, 'addonName'));
        const status = text(addon, 'status') ?? '';
        if (status.endsWith('ING') || status === 'CREATE_FAILED') {
          throw inUse(`Addon cannot be updated as it is currently in ${status} state`);
        }
        const settings = settingsOf(params, addon);
        Object.assign(addon, { status: 'UPDATING', modifiedAt: now() });
        return cluster.startUpdate('AddonUpdate', () => {
          addon.modifiedAt = now();
          if (addon.status === 'UPDATING' && settle(addon, 'UPDATE_FAILED')) Object.assign(addon, settings);
        });
      },

      'eks:DeleteAddon': ({ params }) => {
        const cluster = eks.cluster(params);
        const name = text(params, 'addonName') ?? '';
        const addon = cluster.part('addon', name);
        if (addon.status !== 'DELETING')
          region.after(region.settings.eksUpdating, () => cluster.parts('addon').delete(name));
        addon.status = 'DELETING';
        return { addon };
      },

      'eks:DescribeAddon': ({ params }) => ({ addon: eks.cluster(params).part('addon', text(params, 'addonName')) }),
      'eks:ListAddons': ({ params }) => listed(region, 'addons', namesOf(eks.cluster(params).parts('addon')), params),
    },
  };
};
