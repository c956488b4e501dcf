import { expect, test } from 'vitest';
import { nodegroupUpdateEntry } from './update-tracking.ts';

test("a node group's update keeps its stored form", () => {
  const { key, codec } = nodegroupUpdateEntry('version');
  const stored = '{"request":"95a2","id":"46cd-a8","at":1,"failures":0,"template":2,"started":true}';
  const sent = codec.decode(stored);
  expect(sent).toEqual({ of: '95a2', updateId: '46cd-a8', at: 1, failures: 0, template: 2, started: true });
  expect([key, codec.encode(sent), codec.decode('{')]).toEqual(['update/version', stored, undefined]);
});
