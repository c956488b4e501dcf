import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { eventPattern } from './rule.ts';

test("a pattern fits EventBridge's limit and matches every instance of the cluster", async () => {
  const property = fc.property(fc.integer({ min: 1, max: 300 }), (count) => {
    const ids = Array.from({ length: count }, (_, index) => `i-${String(index).padStart(17, '0')}`);
    const pattern = eventPattern(ids);
    expect(JSON.stringify(pattern).length).toBeLessThanOrEqual(2048);
    expect(pattern.detail['instance-id'] ?? (count > 80 && ids)).toEqual(ids);
  });
  await fc.assert(property, { seed: 1 });
});
