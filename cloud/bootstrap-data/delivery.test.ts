import { expect, test } from 'vitest';
import { chunksAt, deliveryOf } from './delivery.ts';

test('the boot stub asks the backend that holds the data, though the spec now names another', async () => {
  const client = ({ prefix }) => ({
    config: { region: () => 'us-east-1', endpointProvider: () => ({ url: new URL(`https://${prefix}.test`) }) },
  });
  const spec = { instanceType: 'm5.large', cloudInit: { secureSecretsBackend: 'ssm-parameter-store' } };
  const delivery = deliveryOf(spec, { value: Buffer.from('data'), format: 'cloud-config' }, { key: 'node/a' });
  const stored = chunksAt({ backend: 'secrets-manager', count: 1 }, 'a');
  expect(String(await delivery.userData({ session: { caller: { client } } }, stored))).toContain('secretsmanager.test');
});
