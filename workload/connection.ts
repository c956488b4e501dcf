import { LRUCache } from 'lru-cache';
import { KubeClient } from '../runtime/client.ts';
import { messageOf } from '../runtime/errors.ts';
import { keyOf, type ObjectRef, secrets } from '../runtime/objects.ts';
import { parseWorkloadKubeconfig } from './kubeconfig.ts';
import { workloadLimits } from './limits.ts';

/** The Cluster has no kubeconfig that we may use. The message says why, and is fit for a condition. */
export class NoKubeconfig extends Error {}

/** The Secret is missing or empty, as it is before the control plane exists. */
export class MissingKubeconfig extends NoKubeconfig {}

interface Connection {
  kubeconfig: string;
  client: KubeClient;
  checkedAt: number;
}

const requestTimeoutMs = 10_000;
/** An EKS token is renewed minutes before it expires, so a Secret read this recently is good enough. */
const recheckMs = 30_000;
/** Longer than a watch lasts, since a watch asks for its client only once. */
const unusedMs = 15 * 60_000;

/** Clients for workload clusters, from the `<cluster>-kubeconfig` Secrets. */
export class WorkloadClusters {
  readonly #management: Pick<KubeClient, 'get'>;
  readonly #readOnly: boolean;
  readonly #opening = new Map<string, Promise<KubeClient>>();
  readonly #connections = new LRUCache<string, Connection>({
    ttl: unusedMs,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    // Requests that are under way get their time to finish.
    dispose: ({ client }) => void setTimeout(() => client.close(), 2 * requestTimeoutMs).unref(),
  });

  constructor(management: Pick<KubeClient, 'get'>, { readOnly = false } = {}) {
    this.#management = management;
    this.#readOnly = readOnly;
  }

  /** Takes the Cluster's namespace and name. Ask again for each pass: a renewed Secret makes a new client. */
  client(cluster: ObjectRef): Promise<KubeClient> {
    const key = keyOf({ metadata: cluster });
    const known = this.#connections.get(key);
    if (known && Date.now() - known.checkedAt < recheckMs) return Promise.resolve(known.client);
    const opening = this.#opening.get(key) ?? this.#open(key, cluster).finally(() => this.#opening.delete(key));
    this.#opening.set(key, opening);
    return opening;
  }

  /** Makes the next `client` read the Secret. A failed request does so by itself. */
  recheck(cluster: ObjectRef): void {
    const known = this.#connections.peek(keyOf({ metadata: cluster }));
    if (known) known.checkedAt = 0;
  }

  /** Drops a deleted cluster's client, so that a new cluster of the same name does not get it. */
  forget(cluster: ObjectRef): void {
    this.#connections.delete(keyOf({ metadata: cluster }));
  }

  async #open(key: string, cluster: ObjectRef): Promise<KubeClient> {
    const name = `${cluster.name}-kubeconfig`;
    const value = (await this.#management.get(secrets, { namespace: cluster.namespace, name }))?.data?.value;
    const kubeconfig = Buffer.from(value ?? '', 'base64').toString();
    const known = this.#connections.peek(key);
    if (known?.kubeconfig === kubeconfig) {
      known.checkedAt = Date.now();
      return known.client;
    }
    this.#connections.delete(key);
    if (!kubeconfig) throw new MissingKubeconfig(`the Secret ${name} does not exist or has no value`);
    const client = this.#connect(cluster, name, kubeconfig);
    this.#connections.set(key, { kubeconfig, client, checkedAt: Date.now() });
    return client;
  }

  #connect(cluster: ObjectRef, secretName: string, kubeconfig: string): KubeClient {
    const observe = ({ code }: { code: string }): void => {
      if (code === '401' || code === '<error>') this.recheck(cluster);
    };
    try {
      return new KubeClient(parseWorkloadKubeconfig(kubeconfig), {
        limits: workloadLimits,
        timeoutMs: requestTimeoutMs,
        observe,
        readOnly: this.#readOnly,
      });
    } catch (error) {
      throw new NoKubeconfig(`cannot use the Secret ${secretName}: ${messageOf(error)}`);
    }
  }
}
