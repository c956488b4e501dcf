import { expect, test } from 'vitest';
import { toTagList } from '../tags.ts';
import { listenersResource } from './listeners.ts';
import { balancerScope } from './scope.ts';

const owner = { id: 'id', address: 'a/AWSCluster/test', clusterName: 'test', additionalTags: {} };
const scope = balancerScope({ owner }, 'primary', { loadBalancerType: 'nlb' }, { namespace: 'a', apiPort: 6443 });
const group = { ref: 'ours', name: 'apiserver-target-1', LoadBalancerArns: [] };

function plan(tags, forwards) {
  const listeners = [{ ref: 'listener', port: 6443, groupArns: ['another'], tags: toTagList(tags) }];
  const inputs = { balancer: { managed: true }, targetGroups: { forwards, spare: [] } };
  return listenersResource(scope, {}).diff({ listeners, groups: [group] }, inputs);
}

test('no listener is deleted because one listing left out the load balancer', () => {
  expect(plan(scope.tags, [])).toEqual({ waiting: { why: expect.stringContaining('not visible') } });
});

test('a listener that forwards elsewhere is made again only if it is ours', () => {
  const forwards = [{ port: 6443, group }];
  expect(plan(scope.tags, forwards).changes).toMatchObject([{ kind: 'delete' }]);
  expect(plan({}, forwards)).toMatchObject({ changes: [], blocked: { why: expect.stringContaining(group.name) } });
});
