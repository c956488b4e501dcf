// What a plan takes from the provider that is installed now, be it Capstan or CAPA.
import { controlPlaneGroup, infrastructureGroup } from '../../api/resources.ts';
import { type KubeClient, KubeError } from '../../runtime/client.ts';
import { keyOf, type KubeObject, resourceType } from '../../runtime/objects.ts';
import { type Gates, parseGates } from '../manager/gates.ts';
import { listIfKnown } from '../shared/kube.ts';
import type { Manifest } from './manifests.ts';

interface Deployment extends KubeObject {
  spec: { template: { spec: { containers: { args?: string[] }[] } } };
}

export const managerName = 'capa-controller-manager';

const deployments = resourceType<Deployment>('apps/v1', 'Deployment');

const isForbidden = (error: unknown): boolean => error instanceof KubeError && error.status === 403;

/** The gates in the manager's arguments. Undefined if its Deployment is absent or may not be read. */
export async function deployedGates(client: KubeClient, namespace: string): Promise<Gates | undefined> {
  const deployment = await client.get(deployments, { namespace, name: managerName }).catch((error: unknown) => {
    if (isForbidden(error)) return undefined;
    throw error;
  });
  const args = deployment?.spec.template.spec.containers.flatMap((container) => container.args ?? []).join(' ');
  if (args === undefined) return undefined;
  return parseGates([...args.matchAll(/--feature-gates[= ](\S+)/g)].map(([, gates]) => gates).join(','));
}

const rosaTypes = [
  resourceType(`${controlPlaneGroup}/v1beta2`, 'ROSAControlPlane'),
  ...['ROSACluster', 'ROSAMachinePool', 'ROSANetwork', 'ROSARoleConfig'].map((kind) =>
    resourceType(`${infrastructureGroup}/v1beta2`, kind),
  ),
];

/** Undefined if the user may not list them, which RBAC says even of a kind that is not installed. */
async function liveRosaObjects(client: KubeClient): Promise<KubeObject[] | undefined> {
  try {
    const lists = await Promise.all(rosaTypes.map((type) => listIfKnown(client, type, { metadataOnly: true })));
    return lists.flatMap((list) => list ?? []);
  } catch (error) {
    if (isForbidden((error as Error).cause)) return undefined;
    throw error;
  }
}

/** A takeover replaces the manager for all namespaces, so a ROSA object anywhere would be left without one. */
export async function refuseRosa(
  client: KubeClient | undefined,
  manifests: Manifest[],
  notes: string[],
): Promise<void> {
  const live = client ? await liveRosaObjects(client) : [];
  if (!live) notes.push('you may not list ROSA objects in all namespaces; before a takeover, make sure there are none');
  const given = manifests.map(({ object }) => object).filter(({ kind }) => kind.startsWith('ROSA'));
  const found = [...(live ?? []), ...given].map((object) => `${object.kind} ${keyOf(object)}`);
  if (found.length === 0) return;
  const names = [...found.slice(0, 10), ...(found.length > 10 ? [`and ${found.length - 10} more`] : [])].join(', ');
  throw new Error(`Capstan does not manage ROSA; move these to a management cluster that keeps CAPA first: ${names}`);
}
