import { expect, test } from 'vitest';
import { allowsNamespace } from './allowed-namespaces.ts';

const where = (key, operator, values) => ({ selector: { matchExpressions: [{ key, operator, values }] } });

test.each([
  [undefined, false],
  [null, false],
  [{}, true],
  [{ list: null, selector: {} }, true],
  [{ selector: { matchLabels: {} } }, false],
  [{ selector: { matchExpressions: [] } }, false],
  [{ list: ['team'], selector: { matchLabels: {} } }, true],
  [{ list: [] }, false],
  [{ list: [], selector: {} }, false],
  [{ list: ['team'] }, true],
  [{ list: ['other'], selector: { matchLabels: { tier: 'prod' } } }, true],
  [{ selector: { matchLabels: { tier: 'prod', zone: 'eu' } } }, false],
  [where('tier', 'NotIn', ['prod']), false],
  [where('zone', 'NotIn', ['eu']), true],
  [where('constructor', 'Exists'), false],
  [where('zone', 'DoesNotExist'), true],
  [where('tier', 'Resembles', ['prod']), false],
])('%j allows the namespace: %s', (allowed, expected) => {
  expect(allowsNamespace(allowed, 'team', () => ({ tier: 'prod' }))).toBe(expected);
});
