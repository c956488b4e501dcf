// The two kubeconfigs of an EKS cluster, with the names and keys that CAPA gives them.
import { stringify } from 'yaml';
import type { AWSManagedControlPlaneSpec } from '../../api/awsmanagedcontrolplane.ts';
import { readYaml } from '../../runtime/yaml.ts';
import { maxKubeconfigKiB } from '../../workload/kubeconfig.ts';

/** Where an EKS cluster is, and how to know it. */
export interface Server {
  name: string;
  url: string;
  /** PEM in base64. */
  certificateAuthority: string;
}

export interface Kubeconfig {
  server: Server;
  /** The program that gives tokens, if any. */
  command?: string;
}

interface KubeconfigFile {
  clusters?: { name?: string; cluster?: { server?: string; 'certificate-authority-data'?: string } }[];
  users?: { user?: { exec?: { command?: string } } }[];
}

export const tokenFileKey = 'token-file';

function render({ name, url, certificateAuthority }: Server, role: string, credentials: object): string {
  const user = `${name}-${role}`;
  const context = `${user}@${name}`;
  const file = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server: url, 'certificate-authority-data': certificateAuthority } }],
    users: [{ name: user, user: credentials }],
    contexts: [{ name: context, context: { cluster: name, user } }],
    'current-context': context,
  };
  // Go's readers follow YAML 1.1, in which a cluster named "no" would be a boolean.
  return stringify(file, { lineWidth: 0, version: '1.1' });
}

/** A program that mounts the Secret and uses `relative` rereads the token by itself. */
export function adminKubeconfigs(server: Server, token: string): Record<string, string> {
  return {
    value: render(server, 'capi-admin', { token }),
    relative: render(server, 'capi-admin', { tokenFile: `./${tokenFileKey}` }),
    [tokenFileKey]: token,
  };
}

export function tokenCommand({ tokenMethod }: AWSManagedControlPlaneSpec): 'aws' | 'aws-iam-authenticator' {
  return tokenMethod === 'aws-cli' ? 'aws' : 'aws-iam-authenticator';
}

export function userKubeconfig(server: Server, spec: AWSManagedControlPlaneSpec): string {
  const command = tokenCommand(spec);
  const exec = {
    apiVersion: 'client.authentication.k8s.io/v1beta1',
    command,
    args: command === 'aws' ? ['eks', 'get-token', '--cluster-name', server.name] : ['token', '-i', server.name],
    // Both programs need a region in the cluster's partition, and the user may have configured none.
    env: [{ name: 'AWS_DEFAULT_REGION', value: spec.region }],
  };
  return render(server, 'user', { exec });
}

/** Undefined for text that names no server. */
export function readKubeconfig(text: string): Kubeconfig | undefined {
  try {
    const { clusters, users } = readYaml(text, maxKubeconfigKiB) as KubeconfigFile;
    const { name, cluster } = clusters?.[0] ?? {};
    const [url, certificateAuthority] = [cluster?.server, cluster?.['certificate-authority-data']];
    if (!name || !url || !certificateAuthority) return undefined;
    return { server: { name, url, certificateAuthority }, command: users?.[0]?.user?.exec?.command };
  } catch {
    return undefined;
  }
}
