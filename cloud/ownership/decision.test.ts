import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { addressOf, formatBinding, parseBinding } from './binding.ts';
import { decide } from './decision.ts';
import { ownership } from './owner.ts';

const clusterTag = { 'sigs.k8s.io/cluster-api-provider-aws/cluster/test': 'owned' };
const [here, there] = ['a/AWSCluster/test', 'b/AWSCluster/test'];
const owner = { id: 'mine', address: here, clusterName: 'test' };
const tagged = (value) => ({ ...clusterTag, 'capstan:owner-id': value });

function outcome(values, { named = false, namespaces = [], namedAfter = undefined, holders = [], ...applicant } = {}) {
  const clues = async () => ({ namespaces, isNamedAfter: (address) => address === namedAfter });
  const sightings = values.map((value) => ({ what: 'it', tags: value ? tagged(value) : clusterTag, named, clues }));
  return decide(
    { owner, isCopy: false, mayAdopt: false, otherHolders: async () => holders, ...applicant },
    { sightings },
  );
}

describe('the owner tag', () => {
  const label = fc.stringMatching(/^[a-z0-9-]{1,63}$/);
  const name = fc.stringMatching(/^[a-z0-9.-]{1,253}$/, { size: 'max' });

  test('fits a tag value and a filter, and reads back as it was written', async () => {
    await fc.assert(
      fc.property(fc.uuid(), label, name, fc.boolean(), (uuid, namespace, name, capaDefaults) => {
        const address = addressOf('AWSManagedControlPlane', { namespace, name });
        const binding = { id: `${uuid}-awsmanagedmachinepools`, address, capaDefaults };
        expect(formatBinding(binding)).toMatch(/^[\w.:=+@/-]{1,255}$/);
        expect(parseBinding(formatBinding(binding))).toEqual(binding);
      }),
      { seed: 1 },
    );
  });

  test('tells long names apart', () => {
    const [one, other] = ['1', '2'].map((end) =>
      addressOf('AWSMachine', { namespace: 'a', name: 'x'.repeat(200) + end }),
    );
    expect(one).not.toBe(other);
  });

  test("makes a resource nobody's from another namespace, whatever id they give", async () => {
    const value = `mine@${here}`;
    const id = fc.oneof(fc.constantFrom('mine', value, ''), fc.string());
    await fc.assert(
      fc.property(id, (id) => ownership({ id, address: there, clusterName: 'test' }, tagged(value)) === 'namesake'),
      { seed: 1 },
    );
  });
});

test.each([
  ['nothing', [], {}, { is: 'proceed', found: false }],
  ["a namesake's", [`other@${there}`], {}, { is: 'proceed', found: false }],
  ['our id', [`mine@${here}`], {}, { is: 'proceed', found: true }],
  ["CAPA's, named", [undefined], { named: true }, { is: 'proceed', found: true }],
  [
    'another id, named',
    [`old+capa@${here}`],
    { named: true },
    { is: 'take-id', binding: { id: 'old', capaDefaults: true } },
  ],
  ['another id', [`old@${here}`], {}, { is: 'stop', reason: 'NeedsAdoption' }],
  ['another id, with the annotation', [`old@${here}`], { mayAdopt: true }, { is: 'take-id', binding: { id: 'old' } }],
  ['two other ids', [`one@${here}`, `two@${here}`], { mayAdopt: true }, { is: 'stop', reason: 'AmbiguousOwnership' }],
  ['another address, named', [`mine@${there}`], { named: true, mayAdopt: true }, { is: 'stop', holdsDeletion: false }],
  ['our id at another address', [`mine@${there}`], {}, { is: 'start-over' }],
  ['nothing, for a copy', [], { isCopy: true }, { is: 'start-over' }],
])('AWS shows %s', async (_, values, options, expected) => {
  expect(await outcome(values, options)).toMatchObject(expected);
});

const disputed = { is: 'stop', reason: 'DuplicateOwnerId', holdsDeletion: true };
const anothers = { is: 'stop', reason: 'OwnedByAnotherCluster', holdsDeletion: false };

test.each([
  ['its only holder', 'mine', {}, { is: 'proceed' }],
  ['one of two holders', 'mine', { holders: [there] }, disputed],
  ['the holder that its machines name', 'mine', { holders: [there], namespaces: ['a'] }, { is: 'proceed' }],
  ['the holder that it is named after', 'mine', { holders: [there], namedAfter: here }, { is: 'proceed' }],
  ['a holder that it is not named after', 'mine', { holders: [there], namedAfter: there }, anothers],
  ['a holder in another shard than its machines', 'mine', { holders: [there], namespaces: ['b'] }, anothers],
  [
    "its only holder, with none but another's machines",
    'mine',
    { namespaces: ['b'] },
    { ...anothers, holdsDeletion: true },
  ],
  ["its holder by name, beside another's machines", 'mine', { namespaces: ['b'], namedAfter: here }, { is: 'proceed' }],
  ['an object that has put a machine beside its holder', 'old', { holders: [there], namespaces: ['a'] }, anothers],
  ['a backup without the id, which its machines name', 'old', { namespaces: ['a'] }, { is: 'take-id' }],
  ['an object that only names it', 'old', {}, { ...anothers, holdsDeletion: true }],
  ["an object that names its holder's", 'old', { holders: ['a/AWSCluster/other'], namespaces: ['a'] }, anothers],
])('a resource in format 1 meets %s', async (_, id, options, expected) => {
  expect(await outcome([id], { named: true, ...options })).toMatchObject(expected);
});
