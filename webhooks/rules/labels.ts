import type { LabelSelector } from '../../api/identities.ts';
import type { Field } from '../admission/field.ts';
import { forbid, matches, oneOf, required } from './values.ts';

const name = '[A-Za-z0-9]([\\w.-]{0,61}[A-Za-z0-9])?';
const labelKey = new RegExp(`^([a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?/)?${name}$`);
const labelValue = new RegExp(`^${name}$`);
const nameForm = 'at most 63 letters, digits and inner -_.';
const keyForm = `${nameForm}, after an optional DNS prefix and /`;

export function checkLabelKey(key: Field<string>): void {
  if (!labelKey.test(key.value ?? '')) key.malformed(`must be ${keyForm}`);
}

export function checkLabelValue(value: Field<string>): void {
  matches(value, labelValue, nameForm);
}

export function checkLabels(labels: Field<Record<string, string>>): void {
  for (const [key, value] of labels.entries()) {
    if (!labelKey.test(key)) value.forbidden(`the key must be ${keyForm}`);
    checkLabelValue(value);
  }
}

export function checkSelector(selector: Field<LabelSelector>): void {
  checkLabels(selector.get('matchLabels'));
  for (const expression of selector.get('matchExpressions').items()) {
    const [operator, values] = [expression.get('operator'), expression.get('values')];
    checkLabelKey(expression.get('key'));
    oneOf(operator, ['In', 'NotIn', 'Exists', 'DoesNotExist']);
    if (operator.value === 'In' || operator.value === 'NotIn') required(values, 'In and NotIn need at least one value');
    if (operator.value === 'Exists' || operator.value === 'DoesNotExist') {
      forbid(values, 'Exists and DoesNotExist take no values; remove them');
    }
    values.items().forEach(checkLabelValue);
  }
}
