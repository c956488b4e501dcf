import type { ResourceType } from '../../api/kind.ts';
import { awsClusters, awsManagedControlPlanes, controllerIdentities } from '../../api/resources.ts';
import { isConflict, isNotFound } from '../../runtime/client.ts';
import { done, type Outcome, requeueAfter } from '../../runtime/controller.ts';
import type { Informer } from '../../runtime/informer.ts';
import { apiVersionOf, type KubeObject, type ObjectMeta, type OwnerReference } from '../../runtime/objects.ts';
import type { ControllerContext } from '../shared/context.ts';
import { dependantTypes } from '../shared/dependants.ts';
import { defaultIdentity, refText } from './store.ts';
import { identitiesOf, type IdentityUser, withSources } from './usage.ts';

const inUseFinalizer = 'capstan.cluster.x-k8s.io/identity-in-use';

const kinds = ['AWSClusterControllerIdentity', 'AWSClusterStaticIdentity', 'AWSClusterRoleIdentity'] as const;
const otherShardsPollMs = 60_000;

/** Keeps identities and their Secrets for as long as anything uses them, and creates the default identity. */
export function addIdentityController(context: ControllerContext): void {
  new IdentityKeeper(context).start();
}

class IdentityKeeper {
  readonly #context: ControllerContext;
  readonly #userTypes: ResourceType<IdentityUser>[];
  /** How many objects in this manager's cache use each identity. */
  readonly #users = new Map<string, number>();

  constructor(context: ControllerContext) {
    const { gates } = context.options;
    this.#context = context;
    this.#userTypes = [awsClusters, ...(gates.EKS ? [awsManagedControlPlanes] : []), ...dependantTypes(gates)];
  }

  start(): void {
    const { manager, identities } = this.#context;
    // Chains and shared Secrets tie identities together, and there are few, so one pass covers them all.
    const controller = manager.controller({ name: 'identity', concurrency: 1, reconcile: () => this.#reconcile() });
    const enqueue = (): void => controller.enqueue('all');
    for (const informer of [...kinds.map((kind) => identities.store[kind]), identities.store.secrets])
      informer.onChange(enqueue);
    for (const type of this.#userTypes) {
      manager.informer(type).onChange((current, previous) => {
        const before = this.#users.size;
        if (current) this.#count(current, 1);
        const added = this.#users.size > before;
        if (previous) this.#count(previous, -1);
        if (added || this.#users.size < before) enqueue();
      });
    }
  }

  #count(user: IdentityUser, step: number): void {
    for (const ref of identitiesOf(user)) {
      const count = (this.#users.get(ref) ?? 0) + step;
      if (count > 0) this.#users.set(ref, count);
      else this.#users.delete(ref);
    }
  }

  async #reconcile(): Promise<Outcome> {
    const { store } = this.#context.identities;
    const roles = store.AWSClusterRoleIdentity.list();
    const usedHere = withSources(this.#users.keys(), roles);
    const held = kinds.flatMap((kind) =>
      store[kind]
        .list()
        .filter(isHeld)
        .map(({ metadata }) => refText({ kind, name: metadata.name })),
    );
    const releasing = held.some((ref) => !usedHere.has(ref));
    const used = releasing ? withSources([...usedHere, ...(await this.#usedAnywhere())], roles) : usedHere;
    try {
      if (usedHere.has(refText(defaultIdentity))) await this.#createDefault();
      await this.#keepSecrets(used);
      for (const kind of kinds) {
        const informer = store[kind] as unknown as Informer<KubeObject>;
        for (const identity of informer.list())
          await this.#keep(informer, identity, used.has(refText({ kind, name: identity.metadata.name })));
      }
    } catch (error) {
      if (isConflict(error) || isNotFound(error)) return requeueAfter(200);
      throw error;
    }
    return used.size > usedHere.size ? requeueAfter(otherShardsPollMs) : done;
  }

  /** Asks the API server, since the cache may trail it or cover only one namespace. */
  async #usedAnywhere(): Promise<Set<string>> {
    const used = new Set<string>();
    for (const type of this.#userTypes) {
      for await (const { items } of this.#context.manager.client.pages(type, {}))
        items.flatMap(identitiesOf).forEach((ref) => used.add(ref));
    }
    return used;
  }

  async #createDefault(): Promise<void> {
    const { manager, options, identities } = this.#context;
    const informer = identities.store.AWSClusterControllerIdentity;
    if (!options.gates.AutoControllerIdentityCreator || informer.get(defaultIdentity.name)) return;
    const identity = {
      apiVersion: apiVersionOf(controllerIdentities),
      kind: controllerIdentities.kind,
      metadata: { name: defaultIdentity.name, finalizers: [inUseFinalizer] },
      spec: { allowedNamespaces: {} },
    };
    informer.remember(await manager.client.create(controllerIdentities, identity));
  }

  async #keepSecrets(used: Set<string>): Promise<void> {
    const { secrets, AWSClusterStaticIdentity: statics } = this.#context.identities.store;
    for (const secret of secrets.list()) {
      const identities = statics.list().filter(({ spec }) => spec?.secretRef === secret.metadata.name);
      // The owner reference is what takes the Secret along in a `clusterctl move`.
      const owners = identities
        .filter(({ metadata }) => !metadata.deletionTimestamp)
        .map(({ metadata: { name, uid = '' } }) => ({
          apiVersion: apiVersionOf(statics.type),
          kind: statics.type.kind,
          name,
          uid,
        }));
      const inUse = identities.some(({ metadata }) =>
        used.has(refText({ kind: 'AWSClusterStaticIdentity', name: metadata.name })),
      );
      await this.#keep(secrets, secret, inUse, owners);
    }
  }

  async #keep<T extends KubeObject>(
    informer: Informer<T>,
    object: T,
    inUse: boolean,
    owners: OwnerReference[] = [],
  ): Promise<void> {
    const { finalizers = [], ownerReferences = [], deletionTimestamp, resourceVersion } = object.metadata;
    const changes: Partial<ObjectMeta> = {};
    if (inUse && !isHeld(object) && !deletionTimestamp) changes.finalizers = [...finalizers, inUseFinalizer];
    if (!inUse && isHeld(object)) changes.finalizers = finalizers.filter((name) => name !== inUseFinalizer);
    const missing = owners.filter(({ uid }) => !ownerReferences.some((owner) => owner.uid === uid));
    if (missing.length > 0) changes.ownerReferences = [...ownerReferences, ...missing];
    if (Object.keys(changes).length === 0) return;
    await this.#context.manager.client.patch(informer.type, object.metadata, {
      metadata: { ...changes, resourceVersion },
    });
  }
}

function isHeld({ metadata }: KubeObject): boolean {
  return metadata.finalizers?.includes(inUseFinalizer) ?? false;
}
