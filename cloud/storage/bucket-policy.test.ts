import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { grants, mergedPolicy, statementId, tlsOnly } from './bucket-policy.ts';

const place = { partition: 'aws', accountId: '123456789012' };
const reach = { suffix: '_team_test' };
const role = fc.constantFrom('a', 'b', 'c', 'with"quote');
const statements = fc
  .record({ controlPlaneIAMInstanceProfile: role, nodesIAMInstanceProfiles: fc.array(role) })
  .map((fields) => ({ name: 'boot', ...fields }))
  .map((bucket) => [tlsOnly(place, bucket), ...grants(place, bucket, reach)]);

it("keeps others' statements, adds ours, and then has nothing to do", () =>
  fc.assert(
    fc.property(statements, statements, (theirs, ours) => {
      const actual = { Version: '2012-10-17', Statement: theirs };
      const merged = JSON.parse(JSON.stringify(mergedPolicy(actual, ours, []) ?? actual));
      expect(new Set(merged.Statement.map(statementId))).toEqual(new Set([...theirs, ...ours].map(statementId)));
      expect(mergedPolicy(merged, ours, [])).toBeUndefined();
    }),
    { seed: 1 },
  ));

it('replaces the grant of a role that was deleted and made again', () => {
  const wanted = grants(place, { name: 'boot', controlPlaneIAMInstanceProfile: 'a' }, reach);
  const actual = { Statement: { ...wanted[0], Principal: { AWS: 'AROAEXAMPLE' } } };
  expect(mergedPolicy(actual, wanted, []).Statement).toEqual(wanted);
});
