import { z } from 'zod';
import { flag, int64, optional, required, text, timestamp } from './fields.ts';

type ConditionStatus = 'True' | 'False' | 'Unknown';

const condition = z.object({
  type: required(z.string().min(1).max(256), 'What the condition is about, such as Ready.'),
  // The stored schema takes any string, so only the type is narrowed.
  status: required(z.string() as z.ZodType<ConditionStatus, ConditionStatus>, 'True, False or Unknown.'),
  severity: optional(z.string().max(32), 'How bad a False status is: Error, Warning or Info.'),
  reason: optional(z.string().min(1).max(256), 'The cause, as one word for programs.'),
  message: optional(z.string().min(1).max(10240), 'The cause, and what to do about it, for people.'),
  lastTransitionTime: required(timestamp, 'When the status last changed.'),
  observedGeneration: optional(int64, 'The metadata.generation that the condition was worked out from.'),
});
export type Condition = z.input<typeof condition>;

/** The status fields of every kind that has a controller. */
export const conditionFields = {
  conditions: optional(z.array(condition), 'The state of each part, with the cause where one is not ready.'),
  observedGeneration: optional(int64, 'The metadata.generation that this status describes.'),
};

export const failureFields = {
  failureReason: text('One word for a failure that retrying will not cure.'),
  failureMessage: text('That failure, explained for people.'),
};

export const provisioning = optional(
  z.object({ provisioned: flag('True once the infrastructure has first become ready.') }),
  'Tells Cluster API that the first provisioning is over.',
);
