import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod/mini';
import { parseJournal } from '../../api/journal.ts';
import { json, keptWords, nameSet, words } from './codecs.ts';
import { entry, entryFamily } from './entry.ts';
import { Entries } from './journal.ts';

const counts = entryFamily('test/*/count', json(z.object({ count: z.number() })));
const names = entry('test-names', nameSet);

test('an entry is declared once', () => {
  expect(() => entry('test-names', words)).toThrow('declared twice');
});

test('only what is declared is stored', () => {
  const journal = new Entries({ 'made-up': 'x', 'test/a/count': '{"count":1}' });
  journal.set(names, ['b', 'a', 'b']);
  expect(journal.names(counts)).toEqual(['a']);
  expect(journal.toStored()).toEqual({ 'test/a/count': '{"count":1}', 'test-names': '["a","b"]' });
});

test('values read back as they were set', async () => {
  await fc.assert(
    fc.property(fc.array(fc.stringMatching(/^\S+$/)), (list) => {
      expect(keptWords.decode(keptWords.encode(list))).toEqual(list);
      expect(words.encode(list) === undefined).toBe(list.length === 0);
    }),
    { seed: 1 },
  );
});

test('any annotation reads as entries of the declared types, or as none', async () => {
  const stored = fc.dictionary(fc.constantFrom('test/a/count', 'test-names'), fc.oneof(fc.json(), fc.jsonValue()));
  const enveloped = stored.map((entries) => ({ version: 2, entries }));
  const annotation = fc.oneof(
    fc.string(),
    fc.json(),
    fc.oneof(stored, enveloped).map((each) => JSON.stringify(each)),
  );
  await fc.assert(
    fc.property(annotation, (text) => {
      const journal = new Entries(parseJournal(text)?.entries);
      expect(typeof (journal.get(counts('a')) ?? { count: 0 }).count).toBe('number');
      expect((journal.get(names) ?? []).every((name) => typeof name === 'string')).toBe(true);
    }),
    { seed: 1, numRuns: 500 },
  );
});
