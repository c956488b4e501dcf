// Reads objects of other providers that a pool depends on: the control plane and the bootstrap config.
import { LRUCache } from 'lru-cache';
import type { ContractReference } from '../../api/core.ts';
import { controlPlaneGroup } from '../../api/resources.ts';
import { Problem } from '../../cloud/engine/resource.ts';
import { isNotFound, type KubeClient } from '../../runtime/client.ts';
import type { KubeObject, ResourceType } from '../../runtime/objects.ts';
import { finishesWithin } from '../../runtime/time.ts';
import type { ControllerContext } from '../framework/context.ts';
import type { Infrastructure } from './infrastructure.ts';
import type { ObjectPass } from '../framework/pass.ts';

interface ControlPlane extends KubeObject {
  spec?: { version?: string };
  status?: { version?: string; versions?: { version: string }[] };
}

interface ControlPlaneVersions {
  /** That of its oldest API server. */
  running?: string;
  wanted?: string;
}

interface References {
  /** Undefined if the object, or its kind, does not exist. */
  get<T extends KubeObject>(pass: ObjectPass, reference: ContractReference): Promise<T | undefined>;
  /** Why nodes of this version must not start yet, if so. The pool is woken when that changes. */
  upgradeBlocker(pass: ObjectPass, infrastructure: Infrastructure, version?: string): Promise<string | undefined>;
}

const discoveryLifetimeMs = 600_000;
const firstListMs = 10_000;

/** The API server lists a group's versions with the preferred one first. */
async function discover(client: KubeClient, group: string, kind: string): Promise<ResourceType | undefined> {
  type Resources = { resources: { name: string; kind: string }[] };
  try {
    const { versions } = await client.request<{ versions: { version: string }[] }>('GET', `/apis/${group}`);
    for (const { version } of versions) {
      const { resources } = await client.request<Resources>('GET', `/apis/${group}/${version}`);
      const plural = resources.find((each) => each.kind === kind && !each.name.includes('/'))?.name;
      if (plural) return { group, version, kind, plural, namespaced: true };
    }
  } catch (error) {
    if (!isNotFound(error)) throw error;
  }
  return undefined;
}

function versionsOnly({
  metadata: { name, namespace, uid, resourceVersion },
  spec,
  status,
}: ControlPlane): ControlPlane {
  const version = status?.versions?.[0]?.version ?? status?.version;
  return { metadata: { name, namespace, uid, resourceVersion }, spec: { version: spec?.version }, status: { version } };
}

function isNewer(version: string | undefined, than: string | undefined, parts: number): boolean {
  const [a = [], b = []] = [version, than].map((text) => text?.match(/\d+/g)?.slice(0, parts).map(Number));
  const index = a.findIndex((part, i) => part !== b[i]);
  return (a[index] ?? 0) > (b[index] ?? Infinity);
}

/** A kubelet must not be a minor ahead of any API server. For a patch it waits only while an upgrade is under way. */
export function mustWaitFor({ running, wanted }: ControlPlaneVersions, version: string | undefined): boolean {
  return isNewer(version, running, isNewer(wanted, running, 3) ? 3 : 2);
}

/** Call it while setting up a controller. */
export function poolReferences({ manager }: ControllerContext): References {
  const types = new LRUCache<string, ResourceType>({
    ttl: discoveryLifetimeMs,
    ttlAutopurge: true,
    fetchMethod: (key) => discover(manager.client, ...(key.split(' ') as [string, string])),
  });
  const typeOf = async <T>({ apiGroup, kind }: ContractReference): Promise<ResourceType<T> | undefined> =>
    (await types.fetch(`${apiGroup} ${kind}`)) as ResourceType<T> | undefined;

  async function controlPlaneVersions(pass: ObjectPass): Promise<ControlPlaneVersions | undefined> {
    const reference = pass.cluster?.spec.controlPlaneRef;
    // The manager's role covers no other group.
    const type = reference?.apiGroup === controlPlaneGroup && (await typeOf<ControlPlane>(reference));
    if (!type) return undefined;
    const informer = manager.informer(type, { transform: versionsOnly, optional: true });
    if (!(await finishesWithin(firstListMs, informer.synced))) {
      throw new Problem(
        `cannot list ${type.plural}.${type.group} for the control plane's version; see the manager's log`,
      );
    }
    const pick = ({ spec, status }: ControlPlane): ControlPlaneVersions => ({
      running: status?.version,
      wanted: spec?.version,
    });
    return pass.dependencies.get(informer, pass.keyOf(reference.name), pick);
  }

  return {
    async get<T extends KubeObject>({ namespace }: ObjectPass, reference: ContractReference) {
      const type = await typeOf<T>(reference);
      return type && manager.client.get(type, { namespace, name: reference.name });
    },
    async upgradeBlocker(pass, { eks }, version) {
      const versions = eks ? { running: eks.version } : await controlPlaneVersions(pass);
      if (!versions || !mustWaitFor(versions, version)) return undefined;
      return `waiting for the control plane, which runs ${versions.running}, to be upgraded to ${version}`;
    },
  };
}
