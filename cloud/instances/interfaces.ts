import { ModifyNetworkInterfaceAttributeCommand } from '@aws-sdk/client-ec2';
import * as z from 'zod/mini';
import { ec2 } from '../account/services.ts';
import { declarePart } from '../declarations/declaration.ts';
import { allow } from '../declarations/grants.ts';
import { apiCall, update, type Change } from '../engine/change.ts';
import { type Resource, resource } from '../engine/resource.ts';
import { json } from '../journal/codecs.ts';
import { entry, note } from '../journal/entry.ts';
import { isOfOtherNamespace } from '../ownership/owner.ts';
import { securityGroupsByVpc } from '../security-groups/lookups.ts';
import { interfacesById } from '../teardown/lookups.ts';
import { findInstances } from './find.ts';
import { type Instance, parseProviderId } from './lookups.ts';
import type { MachineScope } from './machine.ts';
import { findSecurityGroups } from './references.ts';

/** The groups that Capstan added to the interfaces in `spec.networkInterfaces`, and takes off again at deletion. */
const addedGroupsEntry = entry('lentGroups', json(z.array(z.string())));

const declaration = declarePart(
  { type: 'SecurityGroupsReady', failedReason: 'SecurityGroupsSyncFailed' },
  { core: [allow('ec2', 'DescribeNetworkInterfaces ModifyNetworkInterfaceAttribute')] },
);

function setGroups({ id, groupIds }: { id: string; groupIds: string[] }, wanted: string[]): Change[] {
  const Groups = [...new Set(wanted)].sort();
  if (Groups.length === 0 || Groups.join() === groupIds.join()) return [];
  const command = new ModifyNetworkInterfaceAttributeCommand({ NetworkInterfaceId: id, Groups });
  return [update(`set the security groups of ${id} to ${Groups.join(', ')}`, apiCall(ec2, command))];
}

interface GroupPolicy {
  core: () => string[];
  /** The additional groups that were attached earlier, and so are ours to take off. */
  applied: string[];
}

/**
 * The groups of the interfaces that the instance was launched with; the CNI's are left alone, and so are groups that
 * others attached. Its output is the additional groups.
 */
export function groupsResource(
  scope: MachineScope,
  policy: GroupPolicy,
  instance: Resource<Instance>,
): Resource<string[]> {
  const { spec, journal } = scope;
  const supplied = spec.networkInterfaces ?? [];
  return resource({
    id: 'groups',
    declaration,
    needs: { instance },
    async observe(aws) {
      const found = (await findInstances(aws, scope)).instance;
      const additional = await findSecurityGroups(aws, spec.additionalSecurityGroups, found?.vpcId ?? scope.vpcId);
      const own = found?.interfaces.filter(({ id, deviceIndex }) => deviceIndex === 0 || supplied.includes(id));
      return { additional, interfaces: own ?? [] };
    },
    diff({ additional, interfaces }) {
      const core = policy.core();
      const wanted = [...core, ...additional];
      const missing = wanted.filter((id) => interfaces.some(({ groupIds }) => !groupIds.includes(id)));
      const added = [...new Set([...(journal.get(addedGroupsEntry) ?? []), ...core, ...missing])].sort();
      return {
        output: additional,
        notes: supplied.length > 0 ? [note(addedGroupsEntry, added)] : undefined,
        changes: interfaces.flatMap((each) =>
          setGroups(each, [...each.groupIds.filter((id) => !policy.applied.includes(id)), ...wanted]),
        ),
      };
    },
  });
}

/** Supplied interfaces outlive the instance, and the cluster's groups could not be deleted while they use them. */
export function suppliedInterfacesResource({ spec, journal, launch, owner }: MachineScope): Resource {
  const added = journal.get(addedGroupsEntry) ?? [];
  return resource({
    id: 'interfaces',
    declaration,
    async observe(aws) {
      const named = await aws.readAll(interfacesById, spec.networkInterfaces ?? []);
      const ownId = parseProviderId(launch.providerId ?? '')?.id;
      // A spec can name any interface, so one that someone else uses is left as it is.
      const interfaces = named.filter(
        ({ instanceId, tags }) => (!instanceId || instanceId === ownId) && !isOfOtherNamespace(owner, tags),
      );
      const groups = await aws.readAll(securityGroupsByVpc, [interfaces[0]?.vpcId]);
      return { interfaces, fallback: groups.find(({ GroupName }) => GroupName === 'default')?.GroupId };
    },
    remove: ({ interfaces, fallback }) => ({
      changes: interfaces.flatMap((each) => {
        const kept = each.groupIds.filter((id) => !added.includes(id));
        // An interface cannot be without a group.
        return setGroups(each, kept.length === 0 && fallback ? [fallback] : kept);
      }),
    }),
  });
}
