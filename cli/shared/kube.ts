import { isNotFound, KubeClient, type Selection } from '../../runtime/client.ts';
import { messageOf } from '../../runtime/errors.ts';
import type { KubeConfig } from '../../runtime/kubeconfig.ts';
import type { ResourceType } from '../../runtime/objects.ts';
import { version } from '../version.ts';

export const userAgent = `capstan/${version}`;
export const readOnly = { readOnly: true, userAgent };

export function readOnlyClient(config: KubeConfig): KubeClient {
  return new KubeClient(config, readOnly);
}

/** Undefined if the kind's CRD is not installed. */
export async function listIfKnown<T>(
  client: Pick<KubeClient, 'pages'>,
  type: ResourceType<T>,
  selection: Selection = {},
): Promise<T[] | undefined> {
  const items: T[] = [];
  try {
    for await (const page of client.pages(type, selection)) items.push(...page.items);
    return items;
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw new Error(`cannot list ${type.plural} in the management cluster: ${messageOf(error)}`, { cause: error });
  }
}

/** Guards against a wrong kubeconfig, with which every object would look new and every resource an orphan. */
export async function requireManagementCluster(client: KubeClient, type: ResourceType<unknown>): Promise<void> {
  try {
    await client.request('GET', `/apis/${type.group}/${type.version}`);
  } catch (error) {
    const why = isNotFound(error) ? `it does not serve ${type.group}/${type.version}` : messageOf(error);
    throw new Error(`cannot use the kubeconfig's cluster as a management cluster: ${why}`, { cause: error });
  }
}
