import {
  CancelInstanceRefreshCommand,
  DescribeInstanceRefreshesCommand,
  type RefreshPreferences as AwsPreferences,
  StartInstanceRefreshCommand,
} from '@aws-sdk/client-auto-scaling';
import type { RefreshPreferences } from '../../api/awsmachinepool.ts';
import { required } from '../account/errors.ts';
import { singleLookup } from '../account/lookup.ts';
import { apiCall, update, type Change } from '../engine/change.ts';
import { autoScaling } from './service.ts';

export interface Refresh {
  id: string;
  status: string;
  startedAt: number;
  percentageComplete?: number;
  instancesToUpdate?: number;
  message?: string;
}

const activeStatuses = ['Pending', 'InProgress', 'Baking', 'Cancelling', 'RollbackInProgress'];
/** Launches a tenth more, and at least one, before it terminates any: evicted pods then have somewhere to go. */
const launchFirst = { MinHealthyPercentage: 100, MaxHealthyPercentage: 110 };

/** A group's newest instance refresh; AWS lists that one first, and runs one at a time. */
export const latestRefreshes = singleLookup(async (aws, AutoScalingGroupName): Promise<Refresh | undefined> => {
  const command = new DescribeInstanceRefreshesCommand({ AutoScalingGroupName, MaxRecords: 1 });
  const [raw] = (await aws.send(autoScaling, command)).InstanceRefreshes ?? [];
  return (
    raw && {
      id: required(raw.InstanceRefreshId, 'refresh id'),
      status: required(raw.Status, "refresh's status"),
      startedAt: raw.StartTime?.getTime() ?? 0,
      percentageComplete: raw.PercentageComplete,
      instancesToUpdate: raw.InstancesToUpdate,
      message: raw.StatusReason,
    }
  );
});

export function isActive(refresh: Refresh | undefined): boolean {
  return activeStatuses.includes(refresh?.status ?? '');
}

function awsPreferences(preferences: RefreshPreferences, capaDefaults: boolean): AwsPreferences {
  const { minHealthyPercentage: min, maxHealthyPercentage: max, checkpointPercentages = [] } = preferences;
  // AWS would end the refresh at the last checkpoint.
  const checkpoints = [...new Set([...checkpointPercentages, 100])];
  return {
    ...(min === undefined && !capaDefaults ? launchFirst : { MinHealthyPercentage: min, MaxHealthyPercentage: max }),
    ...(checkpoints.length > 1 && { CheckpointPercentages: checkpoints, CheckpointDelay: preferences.checkpointDelay }),
    InstanceWarmup: preferences.instanceWarmup,
    SkipMatching: preferences.skipMatching,
  };
}

/** It names no desired configuration: with one, AWS replaces instances again for each new join token. */
export function startRefresh(
  group: string,
  since: number,
  preferences: RefreshPreferences,
  capaDefaults: boolean,
): Change {
  const command = new StartInstanceRefreshCommand({
    AutoScalingGroupName: group,
    Strategy: 'Rolling',
    Preferences: awsPreferences(preferences, capaDefaults),
  });
  return update(
    `start an instance refresh of group ${group} to version ${since} or later`,
    apiCall(autoScaling, command),
  );
}

/** Nothing where the refresh is already on its way out. */
export function cancelRefresh(group: string, { id, status }: Refresh): Change[] {
  if (status === 'Cancelling' || status === 'RollbackInProgress') return [];
  const command = new CancelInstanceRefreshCommand({ AutoScalingGroupName: group });
  return [update(`cancel instance refresh ${id} of group ${group}`, apiCall(autoScaling, command))];
}
