import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { rosterOf } from './roster.ts';

const records = {
  stored: (index) => ({ seat: { batch: 'b', index }, call: {}, data: { complete: true } }),
  unstored: (index) => ({ seat: { batch: 'b', index }, call: {}, data: {} }),
  served: () => ({ batch: 'b' }),
  left: (index) => ({ seat: { batch: 'b', index }, data: { complete: true } }),
  elsewhere: (index) => ({ seat: { batch: 'other', index }, call: {}, data: { complete: true } }),
  unrecorded: () => ({}),
};

const member = fc.record({
  kind: fc.constantFrom(...Object.keys(records)),
  deleting: fc.boolean(),
  unseenUntil: fc.nat(),
});

function mate({ kind, deleting = false, unseenUntil = 0 }, index) {
  const notes = { ...records[kind](index), unseenUntil };
  return { notes: { get: (key) => notes[key] }, deleting };
}

test('a replay may start instances only if each would find its data or be terminated', () => {
  fc.assert(
    fc.property(fc.array(member, { minLength: 2, maxLength: 4 }), (members) => {
      const { state, openUntil } = rosterOf('b', members.length, members.map(mate));
      const isAnswered = ({ kind, deleting }) => kind === 'stored' || (kind === 'unstored' && deleting);
      expect(state === 'ready').toBe(members.every(isAnswered));
      expect(state === 'taken').toBe(members.some(({ kind }) => kind === 'served'));
      for (const { kind, unseenUntil } of members)
        if (/stored|served/.test(kind)) expect(openUntil).toBeGreaterThanOrEqual(unseenUntil);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a copy of one record does not stand in for a missing one', () => {
  expect(rosterOf('b', 2, [mate({ kind: 'stored' }, 0), mate({ kind: 'stored' }, 0)]).state).toBe('broken');
});
