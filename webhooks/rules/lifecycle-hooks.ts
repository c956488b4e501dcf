import { drainHookName, readyHookName } from '../../api/hooks.ts';
import type { LifecycleHook } from '../../api/pools.ts';
import type { Field } from '../admission/field.ts';
import { checkIamArn } from './iam.ts';
import { atMost, durationWithin, matches, needs, required, unique } from './values.ts';

export function checkLifecycleHooks(list: Field<LifecycleHook[]>): void {
  atMost(list, 48, 'since AWS allows 50 hooks and Capstan may add 2');
  const hooks = list.items();
  unique(hooks.map((hook) => hook.get('name')));
  for (const hook of hooks) {
    required(hook.get('name'), 'give the hook a name');
    matches(hook.get('name'), /^[\w/-]{1,255}$/, 'at most 255 letters, digits and -_/');
    if ([drainHookName, readyHookName].includes(hook.get('name').value ?? '')) {
      hook.get('name').invalid("is the name of one of Capstan's own hooks; choose another");
    }
    durationWithin(hook.get('heartbeatTimeout'), [30, 7200]);
    const [target, role] = [hook.get('notificationTargetARN'), hook.get('roleARN')];
    needs(target, role);
    needs(role, target);
    matches(target, /^arn:/, 'the ARN of an SNS topic or an SQS queue');
    if (role.isSet) checkIamArn(role, 'role');
  }
}
