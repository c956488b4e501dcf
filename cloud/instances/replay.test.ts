import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { progressOf } from './replay.ts';

const joined = (id, launchIndex) => ({ name: 'shared', membership: { id, launchIndex }, call: {} });
const states = {
  stored: (index) => ({ ...joined('b', index), data: { complete: true } }),
  unstored: (index) => ({ ...joined('b', index), data: {} }),
  served: () => ({ name: 'bound', acceptedLaunch: 'b' }),
  left: (launchIndex) => ({ name: 'unsent', membership: { id: 'b', launchIndex }, data: { complete: true } }),
  elsewhere: (index) => ({ ...joined('other', index), data: { complete: true } }),
  unrecorded: () => ({ name: 'unsent' }),
};

const machine = fc.record({
  kind: fc.constantFrom(...Object.keys(states)),
  deleting: fc.boolean(),
  visibleBy: fc.nat(),
});

function member({ kind, deleting = false, visibleBy = 0 }, index) {
  return { state: { ...states[kind](index), visibleBy }, deleting };
}

test('a replay may start instances only if each would find its data or be terminated', async () => {
  await fc.assert(
    fc.property(fc.array(machine, { minLength: 2, maxLength: 4 }), (machines) => {
      const progress = progressOf('b', { size: machines.length }, machines.map(member));
      const isAnswered = ({ kind, deleting }) => kind === 'stored' || (kind === 'unstored' && deleting);
      expect(progress.stage === 'ready').toBe(machines.every(isAnswered));
      expect(progress.stage === 'accepted').toBe(machines.some(({ kind }) => kind === 'served'));
      for (const { kind, visibleBy } of machines)
        if (/stored|served/.test(kind)) expect(progress.visibleBy).toBeGreaterThanOrEqual(visibleBy);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a copy of one member does not stand in for a missing one', () => {
  const copies = [member({ kind: 'stored' }, 0), member({ kind: 'stored' }, 0)];
  expect(progressOf('b', { size: 2 }, copies).stage).toBe('incomplete');
});
