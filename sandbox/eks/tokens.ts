// What EKS does with a bearer token. Written from the Signature Version 4 specification, apart from the manager's signer.
import { createHash, createHmac } from 'node:crypto';
import { parse } from 'yaml';
import { clusterAdminPolicy, policiesOf } from '../gateway/models/eks/access.ts';
import type { EksCluster } from '../gateway/models/eks/state.ts';
import { principalByKey } from '../gateway/models/identity.ts';
import { type Kube, ref } from '../kube/client.ts';
import { text, texts, type Tree } from '../tree.ts';

export interface KubeUser {
  name: string;
  groups: string[];
}

const prefix = 'k8s-aws-v1.';
const lifetimeMs = 15 * 60_000;
const knownParameters =
  /^(Action|Version|X-Amz-(Algorithm|Credential|Date|Expires|Security-Token|Signature|SignedHeaders))$/;

const sha256 = (content: string): string => createHash('sha256').update(content).digest('hex');
const hmac = (key: Buffer, content: string): Buffer => createHmac('sha256', key).update(content).digest();

function signatureOf(
  { searchParams, host, pathname }: URL,
  scope: string[],
  clusterName: string,
  secretKey: string,
): string {
  const query = [...searchParams]
    .filter(([name]) => name !== 'X-Amz-Signature')
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
    .sort();
  const headers = `host:${host}\nx-k8s-aws-id:${clusterName}\n`;
  const request = ['GET', pathname, query.join('&'), headers, 'host;x-k8s-aws-id', sha256('')].join('\n');
  const signed = ['AWS4-HMAC-SHA256', searchParams.get('X-Amz-Date'), scope.join('/'), sha256(request)].join('\n');
  return [...scope, signed].reduce(hmac, Buffer.from(`AWS4${secretKey}`)).toString('hex');
}

/** The ARN of the principal that signed a live token for this cluster. */
export function authenticate(cluster: EksCluster, token: string, now = Date.now()): string | undefined {
  const url = token.startsWith(prefix) && URL.parse(Buffer.from(token.slice(prefix.length), 'base64url').toString());
  if (!url || url.searchParams.get('Action') !== 'GetCallerIdentity') return undefined;
  if (![...url.searchParams.keys()].every((name) => knownParameters.test(name))) return undefined;
  const [accessKey = '', ...scope] = url.searchParams.get('X-Amz-Credential')?.split('/') ?? [];
  const { arn, secretKey, expiresAt = Infinity } = principalByKey(cluster.region, accessKey);
  const date = url.searchParams.get('X-Amz-Date')?.replace(/(....)(..)(..T..)(..)/, '$1-$2-$3:$4:');
  const isLive = now < Math.min(Date.parse(date ?? '') + lifetimeMs, expiresAt);
  const isSigned = url.searchParams.get('X-Amz-Signature') === signatureOf(url, scope, cluster.name, secretKey);
  return isLive && isSigned ? arn : undefined;
}

/** Access entries come before the aws-auth ConfigMap. Of the access policies, only the administrator's has an effect. */
export async function kubeUser(cluster: EksCluster, arn: string, kube: Kube): Promise<KubeUser | undefined> {
  if (cluster.administrator === arn) return { name: 'kubernetes-admin', groups: ['system:masters'] };
  const entry = cluster.parts('access-entry').get(arn);
  if (entry) {
    const isAdministrator = text(policiesOf(cluster, arn).get(clusterAdminPolicy), 'accessScope.type') === 'cluster';
    const groups = [...texts(entry, 'kubernetesGroups'), ...(isAdministrator ? ['system:masters'] : [])];
    return { name: text(entry, 'username') ?? arn, groups };
  }
  if (text(cluster.description, 'accessConfig.authenticationMode') === 'API') return undefined;
  const awsAuth = await kube.find(ref('ConfigMap', 'kube-system', 'aws-auth'));
  const mappings = [...texts(awsAuth, 'data.mapRoles'), ...texts(awsAuth, 'data.mapUsers')].flatMap(
    (list) => (parse(list) as Tree[] | null) ?? [],
  );
  const mapping = mappings.findLast(({ rolearn, userarn }) => (rolearn ?? userarn) === arn);
  return mapping && { name: text(mapping, 'username') ?? arn, groups: texts(mapping, 'groups') };
}
