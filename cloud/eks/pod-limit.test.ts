import { expect, it } from 'vitest';
import { podLimit } from './pod-limit.ts';

const m5Large = { interfaces: 3, addressesPerInterface: 10, vCpus: 2 };

it.each([
  [undefined, m5Large, undefined],
  [{ customNetworking: true }, m5Large, 20],
  [{ customNetworking: true }, undefined, undefined],
  [{ prefixDelegation: true }, m5Large, 110],
  [{ prefixDelegation: true }, undefined, 110],
  [{ prefixDelegation: true }, { interfaces: 2, addressesPerInterface: 2, vCpus: 2 }, 34],
  [{ prefixDelegation: true }, { interfaces: 8, addressesPerInterface: 30, vCpus: 32 }, 250],
  [{ prefixDelegation: true, maxPods: 60 }, m5Large, 60],
])('%j on %j allows %s pods', (cni, limits, pods) => {
  expect(podLimit(cni, limits)).toBe(pods);
});
