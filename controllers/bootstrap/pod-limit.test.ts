import { expect, it } from 'vitest';
import { podLimitOf } from './pod-limit.ts';

it.each([
  [undefined, undefined],
  [{ customNetworking: true }, 'without-primary-interface'],
  [{ prefixDelegation: true }, 110],
  [{ prefixDelegation: true, customNetworking: true }, 110],
  [{ prefixDelegation: true, maxPods: 60 }, 60],
])('%j limits pods to %s', (cni, limit) => {
  expect(podLimitOf(cni)).toBe(limit);
});
