import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { crds } from '../../api/crds.ts';
import { schemaOf } from '../../scripts/generate/crd.ts';
import { objectOf, review } from '../../test/support/admission.ts';
import { valuesOf } from '../../test/support/schema-values.ts';

const runs = { seed: 3, numRuns: 40 };
const word = fc.oneof(
  fc.constantFrom(
    '',
    'a',
    'tcp',
    'gp3',
    'io2',
    'vpc-cni',
    'v1.30',
    '90s',
    '0',
    'aws:a',
    'subnet-1',
    'data:,',
    'constructor',
  ),
  fc.constantFrom(
    '10.0.0.0/16',
    '10.0.1.0/24',
    '0.0.0.0/0',
    '10.0.0.0/33',
    '2001:db8::/56',
    '::ffff:1.2.3.4/120',
    '::%a/0',
  ),
  fc.string({ unit: 'binary', maxLength: 4 }),
);
const integer = fc.constantFrom(-1, 0, 1, 8, 100, 3000, 2 ** 31);

describe.each(crds)('any $resource.kind that fits the schema', (kind) => {
  const specs = fc.option(valuesOf(schemaOf(kind, 'v1beta2').properties.spec, word, integer), { nil: undefined });
  const objects = specs.map((spec) => ({ ...objectOf(kind.resource.kind), spec }));
  const holds = (check) => fc.assert(fc.property(objects, objects, check), runs);

  it('is defaulted once and for all, and may be applied again', () => {
    return holds((submitted) => {
      const stored = review(submitted).object;
      expect(review(stored).object).toEqual(stored);
      expect(review(stored, stored)).toMatchObject({ allowed: true, warnings: [], object: stored });
      expect(review(submitted, stored).allowed).toBe(true);
    });
  });

  it('may lose its finalizers and annotations, even if it was stored without defaults', () => {
    return holds((object) => {
      const metadata = { ...object.metadata, finalizers: ['a'], annotations: { a: 'b' } };
      expect(review(object, { ...object, metadata }).errors).toEqual([]);
    });
  });

  it('may be moved', () => {
    return holds((object) => {
      const metadata = { ...object.metadata, managedFields: [{ manager: 'clusterctl' }] };
      expect(review({ ...object, metadata }).errors).toEqual([]);
    });
  });

  it('gets a verdict on any change, with a cause for each refusal', () => {
    return holds((before, after) => {
      const { allowed, errors } = review(after, before);
      expect(allowed).toBe(errors.length === 0);
    });
  });
});
