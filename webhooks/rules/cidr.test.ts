import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { Field } from '../admission/field.ts';
import { checkOverlaps, parseBlock } from './cidr.ts';

it('finds overlaps as a comparison of all pairs does', () => {
  const block = fc
    .tuple(fc.nat(255), fc.integer({ min: 19, max: 24 }))
    .map(([byte, prefix]) => `10.0.${byte}.0/${prefix}`);
  const overlap = (a, b) => parseBlock(a).first <= parseBlock(b).last && parseBlock(b).first <= parseBlock(a).last;
  const property = fc.property(
    fc.array(block, { maxLength: 6 }),
    fc.array(block, { maxLength: 6 }),
    (added, existing) => {
      const problems = [];
      checkOverlaps(new Field('', added, undefined, { problems }).items(), existing);
      const clashes = (text, index) =>
        [...added.toSpliced(index, 1), ...existing].some((other) => overlap(text, other));
      expect(problems.length > 0).toBe(added.some(clashes));
      for (const { path, value } of problems) expect(clashes(value, JSON.parse(path)[0])).toBe(true);
    },
  );
  return fc.assert(property, { seed: 1, numRuns: 500 });
});
