import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { page } from './paging.ts';
import { Quotas } from './quotas.ts';
import { formFields, parseForm } from './requests.ts';
import { matcher } from './wildcards.ts';
import { buildXml, parseXml } from './xml.ts';

const seeded = { seed: 1, numRuns: 40 };
const { tree } = fc.letrec((tie) => ({
  tree: fc.dictionary(fc.constantFrom('A', 'B', 'C'), tie('value'), { minKeys: 1, noNullPrototype: true }),
  value: fc.oneof({ maxDepth: 3 }, fc.string(), tie('tree'), fc.array(tie('tree'), { minLength: 1, maxLength: 11 })),
}));

test('forms and XML give back the tree that went in', () => {
  const property = fc.property(tree, (value) => {
    for (const member of ['', '.member']) expect(parseForm(formFields(value, member))).toEqual(value);
    for (const member of ['item', 'member']) expect(parseXml(buildXml('Root', value, member))).toEqual(value);
  });
  return fc.assert(property, seeded);
});

test('an escaped filter value matches only itself', () => {
  const property = fc.property(fc.string(), fc.string({ minLength: 1 }), (value, more) => {
    const escaped = value.replace(/[*?\\]/g, '\\$&');
    expect([value, value + more].map(matcher([escaped]))).toEqual([true, false]);
    expect(matcher([`${escaped}*`])(value + more)).toBe(true);
  });
  return fc.assert(property, seeded);
});

test('pages hold every item once', () => {
  const property = fc.property(
    fc.uniqueArray(fc.string({ minLength: 1 })),
    fc.integer({ min: 1, max: 5 }),
    (ids, size) => {
      const seen = [];
      let token;
      do {
        const next = page(
          ids.map((id) => ({ id })),
          ({ id }) => id,
          size,
          token,
        );
        seen.push(...next.items.map(({ id }) => id));
        token = next.token;
      } while (token);
      expect(seen).toEqual(ids.toSorted());
    },
  );
  return fc.assert(property, seeded);
});

test('each EC2 action has a bucket of its own, and ELB actions also share one', () => {
  const quotas = new Quotas();
  const admitted = (service, action, now, params = {}) =>
    Array.from({ length: 200 }).filter(() => quotas.admit({ service, action, params }, now)).length;

  expect([0, 1000].map((now) => admitted('ec2', 'RunInstances', now, { MaxCount: '1' }))).toEqual([5, 2]);
  expect(admitted('ec2', 'RunInstances', 60_000, { MaxCount: '400' })).toBe(2);
  expect(['CreateVpc', 'CreateSubnet', 'DescribeVpcs'].map((action) => admitted('ec2', action, 0))).toEqual([
    50, 50, 100,
  ]);
  expect(['CreateLoadBalancer', 'DescribeTags'].map((action) => admitted('elbv2', action, 0))).toEqual([10, 30]);
  expect(admitted('elb', 'DescribeTags', 0)).toBe(40);
});
