// The two hooks with which Capstan holds an instance: until its node is drained, and in a roll until it is ready.
import {
  CompleteLifecycleActionCommand,
  RecordLifecycleActionHeartbeatCommand,
  type RecordLifecycleActionHeartbeatType,
} from '@aws-sdk/client-auto-scaling';
import { drainHookName, readyHookName } from '../../api/hooks.ts';
import type { Aws } from '../account/aws.ts';
import { isAwsError } from '../account/errors.ts';
import type { Calls, Lookup } from '../account/lookup.ts';
import { declarePart } from '../declarations/declaration.ts';
import { allow } from '../declarations/grants.ts';
import { type Resource, resource } from '../engine/resource.ts';
import type { Group } from './groups.ts';
import { deleteHook, type Hook, hookChanges, readHooks } from './hooks.ts';
import type { PoolScope } from './scope.ts';
import { autoScaling, groupArns } from './service.ts';

interface Hold {
  group: string;
  hook: Hook;
  instanceId: string;
}

/** How long an instance stays held once the manager is dead. AWS ends any hold after a hundred times this. */
export const heartbeatTimeoutSeconds = 300;

const letsGo = { HeartbeatTimeout: heartbeatTimeoutSeconds, DefaultResult: 'CONTINUE' };

export const drainHook: Hook = {
  LifecycleHookName: drainHookName,
  LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING',
  ...letsGo,
};

export const readyHook: Hook = {
  LifecycleHookName: readyHookName,
  LifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING',
  ...letsGo,
};

function actionOf({ group, hook, instanceId }: Hold): RecordLifecycleActionHeartbeatType {
  return { AutoScalingGroupName: group, LifecycleHookName: hook.LifecycleHookName, InstanceId: instanceId };
}

/** AWS answers with a validation error where the hook does not hold the instance, or no longer does. */
function ignoreUnheld(error: unknown): void {
  if (!isAwsError(error) || error.code !== 'ValidationError') throw error;
}

export async function heartbeat(aws: Calls, hold: Hold): Promise<void> {
  await aws.send(autoScaling, new RecordLifecycleActionHeartbeatCommand(actionOf(hold))).catch(ignoreUnheld);
}

export async function release(aws: Calls, hold: Hold, result: 'CONTINUE' | 'ABANDON'): Promise<void> {
  const command = new CompleteLifecycleActionCommand({ ...actionOf(hold), LifecycleActionResult: result });
  await aws.send(autoScaling, command).catch(ignoreUnheld);
}

const nobody = 'i-00000000000000000';

/** Auto Scaling has no dry run. But IAM is asked first, so a call about no instance shows whether it is allowed. */
async function deniedAction(aws: Calls, group: string): Promise<string | undefined> {
  const hold = { group, hook: drainHook, instanceId: nobody };
  const trials = await Promise.allSettled([release(aws, hold, 'CONTINUE'), heartbeat(aws, hold)]);
  const failure = trials.find((trial) => trial.status === 'rejected');
  if (!failure) return undefined;
  if (isAwsError(failure.reason, 'denied')) return failure.reason.action;
  throw failure.reason;
}

/** Groups that ask together share one trial, since they ask with the same credentials. */
const deniedActions: Lookup<string | undefined> = {
  maxKeys: 1000,
  refresh: 'slow',
  async run(aws, [group = '']) {
    const action = await deniedAction(aws, group);
    return () => action;
  },
};

/** The IAM action, if any, without which we could not end a hold. Ask only while a hook of ours is missing. */
export function missingPermission(aws: Aws, group: string): Promise<string | undefined> {
  // A dry run cannot try, and shows the hook as it would be put with the permission.
  if (aws.session.caller.readOnly) return Promise.resolve(undefined);
  // Only the sweep asks again: every trial shows up in the account's audit log.
  return aws.cached().read(deniedActions, group);
}

const declaration = declarePart(
  { type: 'DrainHookReady', failedReason: 'DrainHookFailed', optional: true },
  {
    pools: (setup) => [
      allow('autoscaling', 'CompleteLifecycleAction RecordLifecycleActionHeartbeat', {
        on: groupArns(setup),
        for: 'draining pool nodes',
      }),
    ],
  },
);

/** Its output says whether the hook is in place. */
export function drainHookResource({ name }: PoolScope, group: Resource<Group>, wanted: boolean): Resource<boolean> {
  return resource({
    id: 'drain-hook',
    declaration,
    needs: { group },
    async observe(aws) {
      const hook = (await readHooks(aws, name)).get(drainHookName);
      return { hook, denied: wanted && !hook ? await missingPermission(aws, name) : undefined };
    },
    diff({ hook, denied }) {
      if (!wanted) return { output: false, changes: hook ? [deleteHook(name, drainHookName)] : [] };
      if (denied) {
        const cure = 'allow autoscaling:CompleteLifecycleAction and autoscaling:RecordLifecycleActionHeartbeat';
        const why = `nodes are not drained on scale-in or in a roll, since ${denied} is denied; ${cure}`;
        return { output: false, blocked: { why, reason: 'PermissionMissing' } };
      }
      return { output: hook && true, changes: hookChanges(name, drainHook, hook), preview: { output: true } };
    },
  });
}
