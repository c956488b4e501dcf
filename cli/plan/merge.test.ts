import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { applied, merged } from './merge.ts';

const spec = { tags: { old: '1', kept: '2' }, network: { vpc: { id: 'vpc-1', cidr: 'x' } }, spot: {} };
const wanted = { metadata: { name: 'a' }, spec: { tags: { kept: '3' }, network: { vpc: { cidr: 'x' } } } };
const expected = { tags: { kept: '3' }, network: { vpc: { id: 'vpc-1', cidr: 'x' } } };

test('a client-side apply drops what was applied before, and keeps what controllers filled in', () => {
  const before = { metadata: { annotations: {} }, spec: { ...spec, network: { vpc: { cidr: 'x' } } } };
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(before), id: 'mine' };
  const result = applied({ metadata: { annotations }, spec }, wanted);
  expect(result.spec).toEqual(expected);
  expect(result.metadata.annotations.id).toBe('mine');
});

test('so does a server-side apply', () => {
  const owned = { 'f:tags': { 'f:old': {}, 'f:kept': {} }, 'f:network': { 'f:vpc': { 'f:cidr': {} } }, 'f:spot': {} };
  const managedFields = [
    { manager: 'flux', operation: 'Apply', fieldsV1: { 'f:spec': owned } },
    { manager: 'manager', operation: 'Update', fieldsV1: { 'f:spec': { 'f:network': { 'f:vpc': { 'f:id': {} } } } } },
  ];
  expect(applied({ metadata: { managedFields }, spec }, wanted).spec).toEqual(expected);
  const bare = applied({ metadata: { managedFields }, spec }, { metadata: {}, spec: {} });
  expect(bare.spec).toEqual({ network: { vpc: { id: 'vpc-1' } } });
});

test('merging a patch twice is the same as once', async () => {
  const property = fc.property(fc.jsonValue(), fc.jsonValue(), (base, patch) => {
    expect(merged(merged(base, patch), patch)).toEqual(merged(base, patch));
  });
  await fc.assert(property, { seed: 1 });
});
