import {
  type LifecycleHook as AwsHook,
  DeleteLifecycleHookCommand,
  DescribeLifecycleHooksCommand,
  type LifecycleHookSpecification,
  PutLifecycleHookCommand,
} from '@aws-sdk/client-auto-scaling';
import type { LifecycleHook } from '../../api/pools.ts';
import type { Aws } from '../account/aws.ts';
import { singleLookup } from '../account/lookup.ts';
import { declarePart } from '../declarations/declaration.ts';
import { allow } from '../declarations/grants.ts';
import { apiCall, destroy, update, type Change } from '../engine/change.ts';
import { type Resource, resource } from '../engine/resource.ts';
import { nameSet } from '../journal/codecs.ts';
import { entry, type Note, note } from '../journal/entry.ts';
import { seconds } from './group-settings.ts';
import type { Group } from './groups.ts';
import type { PoolScope } from './scope.ts';
import { autoScaling, groupArns } from './service.ts';

export type Hook = LifecycleHookSpecification;

/** The names of the spec's hooks that were put. Hooks take no tags, so only this tells ours from other people's. */
const hooksEntry = entry('hooks', nameSet);

const hooksOfGroup = singleLookup(async (aws, AutoScalingGroupName) => {
  const { LifecycleHooks = [] } = await aws.send(
    autoScaling,
    new DescribeLifecycleHooksCommand({ AutoScalingGroupName }),
  );
  return LifecycleHooks.toSorted((a, b) => ((a.LifecycleHookName ?? '') < (b.LifecycleHookName ?? '') ? -1 : 1));
});

/** The hooks of a group that exists, by name. */
export async function readHooks(aws: Aws, groupName: string): Promise<Map<string | undefined, AwsHook>> {
  return new Map((await aws.read(hooksOfGroup, groupName)).map((hook) => [hook.LifecycleHookName, hook]));
}

export function specHook(hook: LifecycleHook): Hook {
  return {
    LifecycleHookName: hook.name,
    LifecycleTransition: hook.lifecycleTransition,
    HeartbeatTimeout: seconds(hook.heartbeatTimeout) ?? 3600,
    DefaultResult: hook.defaultResult ?? 'ABANDON',
    NotificationTargetARN: hook.notificationTargetARN || undefined,
    RoleARN: hook.roleARN || undefined,
    NotificationMetadata: hook.notificationMetadata || undefined,
  };
}

/** Adds the hooks' names to the journal, which must happen before they are created. */
export function hooksNote(scope: Pick<PoolScope, 'journal'>, hooks: LifecycleHook[] = []): Note {
  return note(hooksEntry, [...(scope.journal.get(hooksEntry) ?? []), ...hooks.map(({ name }) => name)]);
}

export function deleteHook(AutoScalingGroupName: string, LifecycleHookName: string | undefined): Change {
  const command = new DeleteLifecycleHookCommand({ AutoScalingGroupName, LifecycleHookName });
  return destroy(`lifecycle hook ${LifecycleHookName} of group ${AutoScalingGroupName}`, apiCall(autoScaling, command));
}

export function hookChanges(AutoScalingGroupName: string, wanted: Hook, actual: AwsHook | undefined): Change[] {
  const fields = ['LifecycleTransition', 'HeartbeatTimeout', 'DefaultResult', 'NotificationTargetARN'] as const;
  const notifying = wanted.NotificationTargetARN ? (['RoleARN', 'NotificationMetadata'] as const) : [];
  const differs = (field: keyof Hook): boolean => (actual?.[field] || undefined) !== wanted[field];
  const metadataDiffers = wanted.NotificationMetadata !== undefined && differs('NotificationMetadata');
  if (![...fields, ...notifying].some(differs) && !metadataDiffers) return [];
  // PutLifecycleHook keeps omitted fields. An empty string clears the target, but to clear metadata the hook must go.
  if (wanted.NotificationTargetARN && actual?.NotificationMetadata && !wanted.NotificationMetadata) {
    return [deleteHook(AutoScalingGroupName, wanted.LifecycleHookName)];
  }
  const NotificationTargetARN = wanted.NotificationTargetARN ?? (actual?.NotificationTargetARN ? '' : undefined);
  const command = new PutLifecycleHookCommand({ AutoScalingGroupName, ...wanted, NotificationTargetARN });
  const summary = `put lifecycle hook ${wanted.LifecycleHookName} on group ${AutoScalingGroupName}`;
  return [update(summary, apiCall(autoScaling, command))];
}

const declaration = declarePart(
  { type: 'LifecycleHookReady', failedReason: 'LifecycleHookUpdateFailed' },
  {
    pools: (setup) => [
      allow('autoscaling', 'DescribeLifecycleHooks'),
      allow('autoscaling', 'DeleteLifecycleHook PutLifecycleHook', { on: groupArns(setup) }),
    ],
  },
);

/** The hooks that the spec lists. A group that never had any costs no call. */
export function specHooksResource(
  scope: Pick<PoolScope, 'journal'>,
  group: Resource<Pick<Group, 'AutoScalingGroupName'>>,
  hooks: LifecycleHook[] = [],
): Resource<undefined> {
  return resource({
    id: 'hooks',
    declaration,
    needs: { group },
    async observe(aws, inputs) {
      const name = inputs.group?.AutoScalingGroupName;
      return name && (hooks.length > 0 || scope.journal.get(hooksEntry)) ? readHooks(aws, name) : undefined;
    },
    diff(actual, { group: { AutoScalingGroupName: name = '' } }) {
      if (!actual) return {};
      const names = hooks.map((hook) => hook.name);
      const dropped = scope.journal.get(hooksEntry)?.filter((each) => !names.includes(each) && actual.has(each));
      const changes = [
        ...hooks.flatMap((hook) => hookChanges(name, specHook(hook), actual.get(hook.name))),
        ...(dropped ?? []).map((each) => deleteHook(name, each)),
      ];
      return { changes, notes: [changes.length > 0 ? hooksNote(scope, hooks) : note(hooksEntry, names)] };
    },
  });
}
