import type { AWSMachine } from '../../api/awsmachine.ts';

/** The state that EventBridge last reported for the machine's instance. Setting it is what wakes the machine. */
export const instanceStateLabel = 'ec2-instance-state';

/** Whether an event has told of a state that the machine has yet to see for itself. */
export function hasNews({ metadata, status }: AWSMachine): boolean {
  const reported = metadata.labels?.[instanceStateLabel];
  return reported !== undefined && status?.instanceState !== reported && status?.instanceState !== 'terminated';
}
