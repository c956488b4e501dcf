import { expect, it } from 'vitest';
import { objectOf, refused, refusedChange, review } from '../../test/support/admission.ts';

const [Controller, Static, Role] = ['Controller', 'Static', 'Role'].map((type) => `AWSCluster${type}Identity`);
const role = (fields) => ({
  roleARN: 'arn:aws-us-gov:iam::123456789012:role/path/a',
  sourceIdentityRef: { kind: Controller, name: 'default' },
  ...fields,
});
const from = (name, fields) => role({ sourceIdentityRef: { kind: Role, name }, ...fields });
const expression = (operator, values) => ({
  allowedNamespaces: { selector: { matchExpressions: [{ key: 'a', operator, values }] } },
});
const E = 'allowedNamespaces.selector.matchExpressions[0]';

it.each([
  [Controller, { allowedNamespaces: null }],
  [Controller, expression('In', ['a'])],
  [Controller, expression('In'), `${E}.values`],
  [Controller, expression('Exists', ['a']), `${E}.values`],
  [Static, { secretRef: 'a', ...expression('Is') }, `${E}.operator`],
  [Static, { secretRef: 'capa-system/keys' }, 'secretRef'],
  [Role, role({ durationSeconds: 43_200, sessionName: 'a@b', externalID: 'a:b', inlinePolicy: '{}' })],
  [Role, role({ sourceIdentityRef: undefined }), 'sourceIdentityRef'],
  [Role, role({ roleARN: 'admin', sessionName: 'a b', externalID: '!' }), 'roleARN', 'sessionName', 'externalID'],
  [Role, role({ inlinePolicy: 'Version: 1', policyARNs: ['a'] }), 'inlinePolicy', 'policyARNs[0]'],
  [Role, from('demo'), 'sourceIdentityRef.name'],
  [Role, from('other', { durationSeconds: 3601 }), 'durationSeconds'],
])('a new %s with %j', (kind, spec, ...fields) => {
  expect(refused(kind, spec)).toEqual(fields);
});

it.each([
  [Controller, { allowedNamespaces: { list: null, selector: {} } }, { allowedNamespaces: {} }],
  [Controller, { allowedNamespaces: {} }, {}, 'allowedNamespaces'],
  [Controller, { allowedNamespaces: {} }, { allowedNamespaces: { list: [] } }, 'allowedNamespaces.list'],
  [Static, { secretRef: 'a' }, { secretRef: 'b', allowedNamespaces: {} }, 'secretRef'],
  [Role, role(), from('other')],
  [Role, role(), role({ sourceIdentityRef: undefined }), 'sourceIdentityRef'],
  [Role, role({ sourceIdentityRef: undefined }), role({ sourceIdentityRef: undefined, sessionName: 'ab' })],
])('an update of an %s from %j to %j', (kind, before, after, ...fields) => {
  expect(refusedChange(kind, before, after)).toEqual(fields);
});

it('admits only one controller identity', () => {
  expect(refused(Controller, {}, { name: 'other' })).toEqual(['metadata.name']);
});

it.each([Controller, Static, Role])('labels an %s for clusterctl move unless it has labels', (kind) => {
  const labelled = (labels) => review(objectOf(kind, {}, { labels })).object.metadata.labels;
  expect(labelled()).toEqual({ 'clusterctl.cluster.x-k8s.io/move-hierarchy': '' });
  expect(labelled({ a: 'b' })).toEqual({ a: 'b' });
});

it.each([
  [{ selector: { matchLabels: {} } }, ['allowedNamespaces.selector']],
  [{ selector: { matchExpressions: [] } }, ['allowedNamespaces.selector']],
  [{ selector: {} }, []],
])('allowedNamespaces: %j is admitted with the warnings %j', (allowedNamespaces, warned) => {
  expect(review(objectOf(Controller, { allowedNamespaces }))).toMatchObject({ allowed: true, warned });
});
