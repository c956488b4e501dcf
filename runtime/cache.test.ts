import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Cache } from './cache.ts';
import { createLogger } from './log.ts';
import { keyOf } from './objects.ts';

function setup() {
  const logged = [];
  const cache = new Cache(createLogger({ verbosity: 0, format: 'json', write: (line) => logged.push(line) }));
  const changes = [];
  const versionOf = (object) => object?.metadata.resourceVersion;
  cache.onChange((current, previous) => changes.push([versionOf(previous), versionOf(current)]));
  const watch = (object) => cache.watched(keyOf(object), object, versionOf(object));
  const list = (objects, version) => ({
    objects: new Map(objects.map((o) => [keyOf(o), o])),
    resourceVersion: version,
  });
  return { cache, changes, logged, watch, list };
}

const at = (version, more = {}) => ({ metadata: { name: 'a', uid: 'u1', resourceVersion: String(version), ...more } });

test('an own write shows at once, outlasts older events and is reported once', () => {
  const { cache, changes, watch } = setup();
  watch(at(8));
  cache.written(at(10));
  watch(at(9));
  expect(cache.get('a')).toEqual(at(10));
  watch(at(10));
  watch(at(11));
  expect(changes).toEqual([
    [undefined, '8'],
    ['8', '10'],
    ['10', '11'],
  ]);
});

test('a late reply does not bring a deleted object back', () => {
  const { cache, watch } = setup();
  watch(at(1));
  cache.watched('a', undefined, '3');
  cache.written(at(2));
  expect(cache.list()).toEqual([]);
});

test('taking off the last finalizer hides the object until the watch agrees', () => {
  const { cache, changes, watch } = setup();
  const deleting = { deletionTimestamp: 'now', deletionGracePeriodSeconds: 0 };
  watch(at(1, { finalizers: ['f'] }));
  cache.written(at(2, deleting));
  watch(at(2, { ...deleting, finalizers: ['f'] }));
  cache.reached('3');
  expect(cache.get('a')).toBeUndefined();
  cache.watched('a', undefined, '4');
  watch(at(5, { uid: 'u2' }));
  expect(changes).toEqual([
    [undefined, '1'],
    ['1', undefined],
    [undefined, '5'],
  ]);
});

test('a write that the watch never shows, being outside its selector, goes with the next bookmark', () => {
  const { cache } = setup();
  cache.written(at(5));
  cache.reached('6');
  expect(cache.list()).toEqual([]);
});

test('a list keeps a write made while it was read, and overrules one made before', async () => {
  const { cache, list } = setup();
  await cache.relisted(async () => (cache.written(at(9)), list([at(7)], '8')), true);
  expect(cache.get('a')).toEqual(at(9));
  await cache.relisted(async () => list([at(2)], '3'), false);
  expect(cache.get('a')).toEqual(at(2));
});

test('a list reports a replaced object as a deletion and a creation, and nothing for an unchanged one', async () => {
  const { cache, changes, watch, list } = setup();
  const other = at(1, { name: 'b' });
  [other, at(2)].forEach(watch);
  await cache.relisted(async () => list([other, at(4, { uid: 'u2' })], '4'), false);
  expect(changes.slice(2)).toEqual([
    ['2', undefined],
    [undefined, '4'],
  ]);
});

test('a handler or index that throws does not stop the others', () => {
  const { cache, logged, watch } = setup();
  const seen = [];
  cache.addIndex('broken', (object) => object.spec.missing);
  cache.onChange((object) => object.spec.missing);
  cache.onChange((object) => seen.push(object));
  watch(at(1));
  expect(seen).toEqual([at(1)]);
  expect(logged).toHaveLength(2);
});

test('however replies, events and lists interleave, versions only grow and the cache ends equal to the server', async () => {
  const step = fc.tuple(fc.constantFrom('own', 'other', 'delete', 'reply', 'event', 'list'), fc.constantFrom('a', 'b'));
  const property = fc.asyncProperty(fc.array(step, { maxLength: 60, size: 'max' }), async (steps) => {
    const { cache, list } = setup();
    const [server, mirror, newest] = [new Map(), new Map(), new Map()];
    const [events, replies, faults] = [[], [], []];
    let version = 0;
    cache.addIndex('parity', (object) => [String(object.metadata.resourceVersion % 2)]);
    cache.onChange((current, previous) => {
      const key = keyOf(current ?? previous);
      if (previous !== mirror.get(key)) faults.push('previous is not what was last reported');
      if (current && +current.metadata.resourceVersion <= newest.get(key)) faults.push('went back');
      if (current) newest.set(key, +current.metadata.resourceVersion);
      mirror.set(key, current);
    });
    for (const [action, name] of steps) {
      if (action === 'own' || action === 'other') {
        server.set(name, at(++version, { name, uid: server.get(name)?.metadata.uid ?? `u${version}` }));
        events.push([name, server.get(name), String(version)]);
        if (action === 'own') replies.push(server.get(name));
      }
      if (action === 'delete' && server.delete(name)) events.push([name, undefined, String(++version)]);
      if (action === 'reply' && replies.length) cache.written(name === 'a' ? replies.pop() : replies.shift());
      if (action === 'event' && events.length) cache.watched(...events.shift());
      if (action === 'list') {
        await cache.relisted(async () => list([...server.values()], String(version)), false);
        events.length = 0;
      }
    }
    for (const event of events) cache.watched(...event);
    for (const reply of replies) cache.written(reply);
    expect(faults).toEqual([]);
    expect(new Set(cache.list())).toEqual(new Set(server.values()));
    const odd = [...server.values()].filter((object) => object.metadata.resourceVersion % 2);
    expect(new Set(cache.byIndex('parity', '1'))).toEqual(new Set(odd));
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});
