import { isDeepStrictEqual } from 'node:util';
import type { ContractReference, MachineSpec } from '../../api/core.ts';
import type { FeatureGates } from '../../api/gates.ts';
import * as types from '../../api/resources.ts';
import { clusterNameLabel } from '../../controllers/framework/metadata.ts';
import { messageOf } from '../../runtime/errors.ts';
import { keyOf, type KubeObject, namespaces, type ResourceType, resourceType, secrets } from '../../runtime/objects.ts';
import { type Fields, isFields } from '../../api/json.ts';
import { admit } from './admit.ts';
import type { Manifest } from './manifests.ts';
import { applied, merged } from './merge.ts';
import type { Overlay } from './overlay.ts';

/** What Cluster API's kinds and the kubeadm control plane have in their specs. */
export interface CoreObject extends KubeObject {
  spec?: Partial<MachineSpec> & {
    controlPlaneRef?: ContractReference;
    topology?: object;
    template?: { spec?: MachineSpec };
    machineTemplate?: { spec?: { infrastructureRef?: ContractReference } };
  };
}

export interface Staged {
  object: CoreObject;
  live: CoreObject | undefined;
}

export const kubeadmControlPlanes = resourceType(`${types.controlPlaneGroup}/v1beta2`, 'KubeadmControlPlane');

const ownTypes: ResourceType<unknown>[] = Object.values(types.kinds);
const coreTypes = [types.clusters, types.machines, types.machinePools, types.machineDeployments, types.machineSets];
const readTypes = [...ownTypes, ...coreTypes, kubeadmControlPlanes, secrets, namespaces] as ResourceType<CoreObject>[];

function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** Undefined for a kind that no controller reads. */
function typeOf({ apiVersion, kind }: Manifest['object']): ResourceType<CoreObject> | undefined {
  const type = readTypes.find((each) => each.kind === kind && each.group === groupOf(apiVersion));
  const own = ownTypes.find((each) => each.kind.toLowerCase() === kind.toLowerCase());
  if (own && !(type && /\/v1beta[23]$/.test(apiVersion))) {
    throw new Error(`${kind} of ${apiVersion} is not served; use ${own.kind} of ${own.group}/${own.version}`);
  }
  return type;
}

/** Cluster API's v1beta1 names an apiVersion and a namespace where v1beta2 names an apiGroup. */
function withContractReferences(value: unknown): unknown {
  if (!isFields(value)) return value;
  const { apiVersion, kind, name } = value;
  if (typeof apiVersion === 'string' && kind && name) return { apiGroup: groupOf(apiVersion), kind, name };
  const fields = Object.fromEntries(Object.entries(value).map(([key, each]) => [key, withContractReferences(each)]));
  const { machineTemplate: template } = fields;
  if (!isFields(template) || !template.infrastructureRef) return fields;
  return {
    ...fields,
    machineTemplate: { metadata: template.metadata, spec: { infrastructureRef: template.infrastructureRef } },
  };
}

/** The part of a manifest that an apply sends, in the form in which it is stored. */
function wantedOf(
  { metadata, spec, data, stringData }: Manifest['object'],
  type: ResourceType,
  namespace: string,
): KubeObject & Fields {
  const { name, labels, annotations } = metadata;
  const notText = Object.entries({ ...labels, ...annotations }).find(
    ([, value]) => value !== null && typeof value !== 'string',
  );
  if (notText) throw new Error(`the label or annotation ${notText[0]} must be text; put its value in quotes`);
  const encoded = Object.entries(isFields(stringData) ? stringData : {}).map(([key, text]) => [
    key,
    Buffer.from(String(text)).toString('base64'),
  ]);
  return {
    kind: type.kind,
    metadata: { name, namespace: type.namespaced ? metadata.namespace || namespace : undefined, labels, annotations },
    spec: ownTypes.includes(type) ? spec : withContractReferences(spec),
    data: type === secrets ? merged(data, Object.fromEntries(encoded)) : undefined,
  };
}

function requireCoreFields({ kind, spec }: CoreObject): void {
  const machine = kind === types.machines.kind ? spec : spec?.template?.spec;
  const describesMachines = coreTypes.some((type) => type !== types.clusters && type.kind === kind);
  if (describesMachines && !(spec?.clusterName && machine?.bootstrap && machine.infrastructureRef?.name)) {
    throw new Error(`this ${kind} needs a clusterName, a bootstrap and an infrastructureRef`);
  }
}

export interface Staging {
  overlay: Overlay;
  gates: FeatureGates;
  /** For objects that name none. */
  defaultNamespace: string;
  onlyNamespace?: string;
}

async function stageOne(
  { object: given }: Manifest,
  { overlay, gates, defaultNamespace, onlyNamespace }: Staging,
): Promise<Staged | undefined> {
  const type = typeOf(given);
  if (!type) return undefined;
  const wanted = wantedOf(given, type, defaultNamespace);
  const { namespace } = wanted.metadata;
  if (onlyNamespace && namespace && namespace !== onlyNamespace && type !== secrets) {
    throw new Error(`this ${type.kind} is in namespace ${namespace}, but --namespace is ${onlyNamespace}`);
  }
  const live = await overlay.get(type, wanted.metadata);
  const object = admit((live ? applied({ ...live }, wanted) : merged({}, wanted)) as CoreObject, live, gates);
  requireCoreFields(object);
  if (type === (types.clusters as ResourceType)) object.spec ??= {};
  if (live && !isDeepStrictEqual(live.spec, object.spec))
    object.metadata.generation = (live.metadata.generation ?? 0) + 1;
  return { object: overlay.put(type, object), live };
}

/** Cluster API makes each of its objects the owner of those that it refers to, and labels them with their cluster. */
async function adoptReferenced(
  overlay: Overlay,
  { apiVersion = '', kind = '', metadata, spec }: CoreObject,
): Promise<void> {
  const clusterName = kind === types.clusters.kind ? metadata.name : spec?.clusterName;
  const machine = spec?.template?.spec ?? spec;
  if (!clusterName || kind === types.machineDeployments.kind || kind === types.machineSets.kind) return;
  for (const reference of [spec?.controlPlaneRef, machine?.infrastructureRef, machine?.bootstrap?.configRef]) {
    const type = readTypes.find((each) => each.kind === reference?.kind);
    const ref = { namespace: metadata.namespace, name: reference?.name ?? '' };
    const object = type && ref.name ? await overlay.get(type, ref) : undefined;
    const owners = object?.metadata.ownerReferences ?? [];
    if (!type || !object || owners.some((owner) => owner.kind === kind)) continue;
    const ownerReferences = [...owners, { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
    await overlay.patch(type, ref, { metadata: { ownerReferences, labels: { [clusterNameLabel]: clusterName } } });
  }
}

/** Lays the manifests over the cluster, in order, as applying them would. Kinds that no controller reads are left out. */
export async function stage(manifests: Manifest[], staging: Staging): Promise<Staged[]> {
  const staged = new Map<string, Staged>();
  for (const manifest of manifests) {
    const result = await stageOne(manifest, staging).catch((error: unknown) => {
      throw new Error(`${manifest.source}: ${messageOf(error)}`, { cause: error });
    });
    const key = result && `${result.object.kind} ${keyOf(result.object)}`;
    if (key) staged.set(key, { ...result, live: (staged.get(key) ?? result).live });
  }
  for (const { object } of staged.values()) await adoptReferenced(staging.overlay, object);
  return [...staged.values()];
}
