import { expect, test } from 'vitest';
import type { KubeClient } from '../runtime/client.ts';
import { MissingKubeconfig, NoKubeconfig, WorkloadClusters } from './connection.ts';

const cluster = { namespace: 'team', name: 'prod' };

function withSecret(user: () => object | undefined) {
  const get = async () => {
    const config = {
      clusters: [{ name: 'c', cluster: { server: 'https://127.0.0.1:1' } }],
      users: [{ name: 'u', user: user() }],
      contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
      'current-context': 'x',
    };
    return user() && { data: { value: btoa(JSON.stringify(config)) } };
  };
  return new WorkloadClusters({ get } as Pick<KubeClient, 'get'>);
}

test('a client is shared until its Secret changes', async () => {
  let token = 'first';
  const clusters = withSecret(() => ({ token }));
  const [first, same] = await Promise.all([clusters.client(cluster), clusters.client(cluster)]);
  clusters.recheck(cluster);
  expect(same).toBe(first);
  expect(await clusters.client(cluster)).toBe(first);
  token = 'second';
  clusters.recheck(cluster);
  expect(await clusters.client(cluster)).not.toBe(first);
});

test('a cluster that is made again under its name gets a new client', async () => {
  const clusters = withSecret(() => ({ token: 'same' }));
  const first = await clusters.client(cluster);
  clusters.forget(cluster);
  expect(await clusters.client(cluster)).not.toBe(first);
});

test.each([
  [undefined, 'prod-kubeconfig does not exist'],
  [{ exec: { command: 'true' } }, 'uses "exec"'],
  [{ tokenFile: 'token' }, 'uses "tokenFile"'],
])('the user %j is refused', async (user, cause) => {
  const refusal = withSecret(() => user).client(cluster);
  await expect(refusal).rejects.toBeInstanceOf(NoKubeconfig);
  await expect(refusal).rejects.toThrow(cause);
  await expect(refusal).rejects.toSatisfy((error) => error instanceof MissingKubeconfig === !user);
});
