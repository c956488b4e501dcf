import { expect, it } from 'vitest';
import { authenticate } from '../../sandbox/eks/tokens.ts';
import { renewalTime } from '../../controllers/awsmanagedcontrolplane/kubeconfig-secrets.ts';
import { Account, Caller } from '../account/caller.ts';
import { clusterToken } from './token.ts';

const minutes = (count) => count * 60_000;
const cluster = { name: 'prod', region: { account: '1', world: {} } };

function tokenFor(region, more = {}) {
  const provider = async () => ({ accessKeyId: 'alice', secretAccessKey: 'sandbox', ...more });
  const endpoints = [{ signingRegion: region, service: 'sts', url: 'http://127.0.0.1:1' }];
  return clusterToken(
    { caller: new Caller(new Account(), region, { key: '', provider }, { endpoints }) },
    cluster.name,
  );
}

it.each([
  ['eu-west-1', 'sts.eu-west-1.amazonaws.com'],
  ['cn-north-1', 'sts.cn-north-1.amazonaws.com.cn'],
])("a token for %s names AWS's own STS, and is good for one cluster and 15 minutes", async (region, host) => {
  const { value, expiresAt } = await tokenFor(region, { sessionToken: 'a+b/c=' });
  expect(value).toMatch(/^k8s-aws-v1\.[\w-]+$/);
  expect(new URL(Buffer.from(value.split('.')[1], 'base64url').toString()).host).toBe(host);
  expect(authenticate(cluster, value, expiresAt - 1001)).toBe('arn:aws:iam::1:user/alice');
  expect(authenticate(cluster, value, expiresAt)).toBeUndefined();
  expect(authenticate({ ...cluster, name: 'test' }, value)).toBeUndefined();
});

it('a token ends with the credentials that signed it, and is renewed well before', async () => {
  const now = Date.now();
  const { expiresAt } = await tokenFor('eu-west-1', { expiration: new Date(now + minutes(6)) });
  expect(renewalTime(now, expiresAt)).toBe(now + minutes(2));
  expect(renewalTime(now, now - 1)).toBeGreaterThan(now);
});
