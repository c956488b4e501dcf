import { isDeepStrictEqual } from 'node:util';
import type { ResourceType } from '../../api/kind.ts';
import { controllerIdentities, enabledKinds, ownerKinds } from '../../api/resources.ts';
import { isConflict, isNotFound } from '../../runtime/client.ts';
import { done, type Outcome, requeueAfter } from '../../runtime/controller.ts';
import type { Informer } from '../../runtime/informer.ts';
import {
  apiVersionOf,
  type KubeObject,
  type ObjectMeta,
  type OwnerReference,
  type Secret,
} from '../../runtime/objects.ts';
import type { ControllerContext } from '../framework/context.ts';
import { heldBy, secretHold } from './holds.ts';
import { defaultIdentity, identityKindNames as kinds, refText } from './store.ts';
import { type IdentityUser, type Use, usesOf } from './usage.ts';

const inUseFinalizer = 'capstan.cluster.x-k8s.io/identity-in-use';

const otherShardsPollMs = 60_000;

/** Keeps a finalizer on identities and their Secrets while they are in use, and creates the default identity. */
export function addIdentityController(context: ControllerContext): void {
  new IdentityKeeper(context).start();
}

interface Needs {
  held: Set<string>;
  namesDefault: boolean;
}

class IdentityKeeper {
  readonly #context: ControllerContext;
  readonly #userTypes: ResourceType<IdentityUser>[];
  /** The distinct uses in this manager's cache, and how many objects have each. */
  readonly #uses = new Map<string, Use & { count: number }>();
  /** What those uses required at the last pass. */
  #needs?: Needs;

  constructor(context: ControllerContext) {
    const { gates } = context.options;
    this.#context = context;
    this.#userTypes = enabledKinds<IdentityUser>(ownerKinds, gates);
  }

  start(): void {
    const { manager, identities } = this.#context;
    // Identities depend on each other through sources and shared Secrets, and are few, so one pass covers all.
    const controller = manager.controller({
      name: 'identity',
      concurrency: 1,
      reconcile: async (key): Promise<Outcome> => {
        if (key === 'all') return this.#reconcile();
        // Most new clusters and namespace labels change nothing, so skip the full pass, which may list every object.
        if (!isDeepStrictEqual(this.#currentNeeds(), this.#needs)) controller.enqueue('all');
        return done;
      },
    });
    for (const informer of [...kinds.map((kind) => identities.store[kind]), identities.store.secrets])
      informer.onChange(() => controller.enqueue('all'));
    identities.store.namespaces.onChange(() => controller.enqueue('uses'));
    for (const type of this.#userTypes) {
      manager.informer(type).onChange((current, previous) => {
        const before = this.#uses.size;
        if (current) this.#count(current, 1);
        const added = this.#uses.size > before;
        if (previous) this.#count(previous, -1);
        if (added || this.#uses.size < before) controller.enqueue('uses');
      });
    }
  }

  #count(user: IdentityUser, step: number): void {
    for (const use of usesOf(user)) {
      const key = JSON.stringify(use);
      const count = (this.#uses.get(key)?.count ?? 0) + step;
      if (count > 0) this.#uses.set(key, { ...use, count });
      else this.#uses.delete(key);
    }
  }

  #currentNeeds(): Needs {
    const { store } = this.#context.identities;
    const uses = [...this.#uses.values()];
    const held = heldBy(uses, store);
    const sources = store.AWSClusterRoleIdentity.list().flatMap(({ metadata: { name }, spec }) =>
      held.has(refText({ kind: 'AWSClusterRoleIdentity', name })) ? (spec?.sourceIdentityRef ?? []) : [],
    );
    const named = [...uses.map(({ identity }) => identity), ...sources.map(refText)];
    return { held, namesDefault: named.includes(refText(defaultIdentity)) };
  }

  async #reconcile(): Promise<Outcome> {
    const { store } = this.#context.identities;
    const { held: usedHere, namesDefault } = (this.#needs = this.#currentNeeds());
    // Work from a snapshot: any change during this pass queues another.
    const secrets = store.secrets.list();
    const identities = kinds.flatMap((kind) => {
      const informer = store[kind] as unknown as Informer<KubeObject>;
      return informer
        .list()
        .map((object) => ({ informer, object, ref: refText({ kind, name: object.metadata.name }) }));
    });
    const releasing =
      identities.some(({ object, ref }) => isHeld(object) && !usedHere.has(ref)) ||
      secrets.some((secret) => isHeld(secret) && !usedHere.has(secretHold(secret.metadata.name)));
    const used = releasing ? new Set([...usedHere, ...(await this.#usedAnywhere())]) : usedHere;
    try {
      if (namesDefault) await this.#createDefault();
      for (const secret of secrets) await this.#keepSecret(secret, used);
      for (const { informer, object, ref } of identities) await this.#keep(informer, object, used.has(ref));
    } catch (error) {
      if (isConflict(error) || isNotFound(error)) return requeueAfter(200);
      throw error;
    }
    return used.size > usedHere.size ? requeueAfter(otherShardsPollMs) : done;
  }

  /** Asks the API server, since the cache may trail it or cover only one namespace. */
  async #usedAnywhere(): Promise<Set<string>> {
    const { manager, identities } = this.#context;
    const used = new Set<string>();
    for (const type of this.#userTypes) {
      for await (const { items } of manager.client.pages(type, {}))
        heldBy(items.flatMap(usesOf), identities.store).forEach((ref) => used.add(ref));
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

  async #keepSecret(secret: Secret, used: Set<string>): Promise<void> {
    const { secrets, AWSClusterStaticIdentity: statics } = this.#context.identities.store;
    // The owner reference is what takes the Secret along in a `clusterctl move`.
    const owners = statics
      .list()
      .filter(({ metadata, spec }) => spec?.secretRef === secret.metadata.name && !metadata.deletionTimestamp)
      .map(({ metadata: { name, uid = '' } }) => ({
        apiVersion: apiVersionOf(statics.type),
        kind: statics.type.kind,
        name,
        uid,
      }));
    await this.#keep(secrets, secret, used.has(secretHold(secret.metadata.name)), owners);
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
