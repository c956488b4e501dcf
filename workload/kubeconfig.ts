// A tenant can write a workload cluster's kubeconfig Secret, so only the fields named here reach the client.
import type { Fields } from '../api/json.ts';
import { KubeConfig } from '../runtime/kubeconfig.ts';
import { parseProxyUrl } from '../runtime/proxy-agent.ts';
import { readYaml } from '../runtime/yaml.ts';

export const maxKubeconfigKiB = 256;
/** Holds an RSA key of 8,192 bits. Signing with a larger one would stall the manager at each new connection. */
const maxKeyLength = 10_000;
/** DNS allows no more, and the SOCKS library would throw where nothing can catch it. */
const maxHostLength = 253;

/** Fields that make a client run a program or read a file on its own machine. */
const localFields = [
  'exec',
  'auth-provider',
  'tokenFile',
  'token-file',
  'client-certificate',
  'client-key',
  'certificate-authority',
];

export function parseWorkloadKubeconfig(text: string): KubeConfig {
  const file = (readYaml(text, maxKubeconfigKiB) ?? {}) as Fields;
  const context = entryOf(file, 'context', file['current-context']);
  const [cluster, user] = [entryOf(file, 'cluster', context.cluster), entryOf(file, 'user', context.user)];
  const local = localFields.find((field) => cluster[field] || user[field]);
  if (local) throw new Error(`the kubeconfig uses "${local}"; only credentials written in the file itself are allowed`);

  const server = textOf(cluster, 'server');
  if (!server) throw new Error('the kubeconfig has no current context that names a cluster');
  const { protocol, hostname = '' } = URL.parse(server) ?? {};
  // Plain HTTP could reach services that trust the manager's IP address, such as the instance metadata service.
  if (protocol !== 'https:') throw new Error("the kubeconfig's server must be an https URL");
  if (hostname.length > maxHostLength) throw new Error("the name of the kubeconfig's server is too long");
  const proxyUrl = textOf(cluster, 'proxy-url');
  if (proxyUrl) parseProxyUrl(proxyUrl);
  const keyData = textOf(user, 'client-key-data');
  if (keyData && keyData.length > maxKeyLength) throw new Error('the client key is too long; use at most 8,192 bits');

  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    {
      name: 'workload',
      server,
      proxyUrl,
      caData: textOf(cluster, 'certificate-authority-data'),
      tlsServerName: textOf(cluster, 'tls-server-name'),
      skipTLSVerify: cluster['insecure-skip-tls-verify'] === true,
    },
    {
      name: 'workload',
      keyData,
      certData: textOf(user, 'client-certificate-data'),
      token: textOf(user, 'token'),
      username: textOf(user, 'username'),
      password: textOf(user, 'password'),
      impersonateUser: textOf(user, 'as'),
    },
  );
  return config;
}

function entryOf(file: Fields, type: 'context' | 'cluster' | 'user', name: unknown): Fields {
  const entries = [file[`${type}s`]].flat() as (Fields | null | undefined)[];
  return (entries.find((entry) => entry?.name === name)?.[type] ?? {}) as Fields;
}

function textOf(fields: Fields, key: string): string | undefined {
  const value = fields[key] ?? '';
  if (typeof value !== 'string') throw new Error(`the kubeconfig's "${key}" must be text`);
  return value || undefined;
}
