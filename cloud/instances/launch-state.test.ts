import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Attempts } from '../engine/attempts.ts';
import { Entries } from '../journal/journal.ts';
import { launchCreate, MachineLaunch, transitions } from './launch-state.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const [start, windowMs] = [Date.parse('2026-01-01T00:00:00Z'), 1000];
const choice = { instanceType: 't3.large', spot: false, imageId: 'ami-1' };
const call = { size: 2, request: {}, tags: {}, stubDigest: 'd', replayBy: start + 3000 };
const data = { backend: 'secrets-manager', prefix: 'p', count: 1, digest: 'd' };
const instance = (launchIndex) => ({ id: `i-${launchIndex}`, zone: 'a', launchIndex, launchedAt: start });

function open(stored = {}) {
  const journal = new Entries(stored);
  const launch = new MachineLaunch(journal, windowMs);
  const attempts = new Attempts(journal, launchCreate.resourceId, windowMs);
  return { journal, launch, attempts, state: () => launch.stateAt(Date.now()) };
}

const index = fc.nat(1);
const inputs = {
  choose: [fc.constantFrom(choice, { ...choice, spot: true })],
  skipOffers: [fc.subarray(['a', 'b'])],
  retireToken: [],
  doubt: [],
  awaitEarlierRequest: [],
  awaitCapa: [],
  joinShared: [fc.record({ id: fc.constant('shared-1'), launchIndex: index }), fc.constant(call)],
  holdShared: [fc.integer({ min: start, max: start + 5000 })],
  settleShared: [fc.subarray([instance(0), instance(1)]), fc.record({ isCertain: fc.boolean() })],
  bind: [index.map(instance), fc.constantFrom('shared-1', undefined)],
  adopt: [fc.constant('aws:///a/i-9')],
  recordData: [fc.constantFrom(data, undefined)],
};

/** Beside the transitions, the engine records and withdraws the create, and time passes. */
const surroundings = {
  send: ({ attempts }) => attempts.begin(launchCreate.key),
  refuse: ({ attempts }) => attempts.withdraw(launchCreate.key),
  wait: () => vi.advanceTimersByTime(600),
};

const event = fc.oneof(...Object.keys(transitions).map((name) => fc.tuple(fc.constant(name), ...inputs[name])), {
  weight: 8,
  arbitrary: fc.tuple(fc.constantFrom(...Object.keys(surroundings))),
});

/** Checks each step of random histories, and that they reach every state. */
async function everyStep(check) {
  const reached = new Set();
  const property = fc.property(fc.array(event, { maxLength: 25, size: 'max' }), (events) => {
    vi.setSystemTime(start);
    const machine = open();
    for (const [name, ...args] of events) {
      const before = machine.state();
      const transition = transitions[name]?.(...args);
      if (!transition) surroundings[name](machine);
      else if (transition.from.includes(before.name)) machine.launch.apply(transition);
      else expect(() => machine.launch.apply(transition)).toThrow(before.name);
      reached.add(machine.state().name);
      check({ name, before, after: machine.state(), machine });
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
  expect(reached.size).toBe(5);
}

test('a restart finds the same state in the stored entries', () =>
  everyStep(({ after, machine }) => {
    expect(open(JSON.parse(JSON.stringify(machine.journal.toStored()))).state()).toEqual(after);
  }));

test('a bound machine keeps its instance', () =>
  everyStep(({ before, after }) => {
    if (before.name === 'bound') expect(after).toMatchObject({ name: 'bound', providerId: before.providerId });
  }));

test('a member keeps its call and launch index until the shared launch is settled or it has an instance', () =>
  everyStep(({ name, before, after }) => {
    if (before.name !== 'shared' || ['settleShared', 'bind'].includes(name)) return;
    expect(after).toMatchObject({ name: name === 'adopt' ? 'bound' : 'shared', call, membership: before.membership });
  }));

test('a retired token never comes back', () =>
  everyStep(({ before, after }) => {
    if (after.name !== 'bound') expect(after.retiredTokens).toBeGreaterThanOrEqual(before.retiredTokens);
  }));

test('a request without an answer stays sent, however long it takes', () => {
  const { attempts, launch, state } = open();
  attempts.begin(launchCreate.key);
  launch.apply(transitions.doubt());
  vi.advanceTimersByTime(1000 * windowMs);
  expect(state().name).toBe('sent');
});

test('a refusal frees a machine only once no earlier request is in doubt', () => {
  const { attempts, launch, state } = open();
  attempts.begin(launchCreate.key);
  launch.apply(transitions.doubt());
  attempts.withdraw(launchCreate.key);
  expect(state().name).toBe('sent');
  vi.advanceTimersByTime(windowMs);
  expect(state().name).toBe('unsent');
});

test('the entries keep their stored keys and texts', () => {
  vi.setSystemTime(start);
  const { journal, attempts, launch } = open();
  const membership = { id: 'shared-1', launchIndex: 1 };
  launch.apply(transitions.choose(choice));
  attempts.begin(launchCreate.key);
  for (const each of [transitions.skipOffers(['a']), transitions.retireToken(), transitions.doubt()])
    launch.apply(each);
  launch.apply(transitions.joinShared(membership, call));
  launch.apply(transitions.recordData(data));
  const lasting = {
    'create/instance:launch': '2026-01-01T00:00:00.000Z',
    round: '1',
    data: '{"backend":"secrets-manager","prefix":"p","count":1,"digest":"d"}',
  };
  expect(journal.toStored()).toEqual({
    ...lasting,
    pin: '{"instanceType":"t3.large","spot":false,"imageId":"ami-1"}',
    refused: '["a"]',
    doubtUntil: `${start + 1000}`,
    seat: '{"batch":"shared-1","index":1}',
    call: `{"size":2,"request":{},"tags":{},"stubDigest":"d","replayBy":${start + 3000}}`,
    unseenUntil: `${start + 3000}`,
  });
  launch.apply(transitions.settleShared([instance(0), instance(1)], { isCertain: true }));
  const bound = { providerId: '"aws:///a/i-1"', batch: '"shared-1"', unseenUntil: `${start + 1000}` };
  expect(journal.toStored()).toEqual({ ...lasting, ...bound });
});

test('damaged entries count as missing', async () => {
  const keys = ['providerId', 'pin', 'round', 'refused', 'doubtUntil', 'data', 'seat', 'call', 'batch', 'unseenUntil'];
  const damaged = fc.dictionary(fc.constantFrom(...keys), fc.constantFrom('', '{', 'null', '{}', '[1]', 'true'));
  const property = fc.property(damaged, (stored) => void expect(open(stored).state()).toEqual(open().state()));
  await fc.assert(property, { seed: 1 });
});
