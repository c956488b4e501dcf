import type { AWSMachine } from '../../api/awsmachine.ts';

/** The state that EventBridge last reported for the machine's instance. Setting it is what wakes the machine. */
export const instanceStateLabel = 'ec2-instance-state';

/** Whether EventBridge reported a state that the machine's status does not show yet. */
export function hasNews({ metadata, status }: AWSMachine): boolean {
  const reported = metadata.labels?.[instanceStateLabel];
  return reported !== undefined && status?.instanceState !== reported && status?.instanceState !== 'terminated';
}
