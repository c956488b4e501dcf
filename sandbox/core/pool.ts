import { ignoring, type KubeObject } from '../kube/client.ts';
import { text, texts } from '../tree.ts';
import { provideBootstrap, removeMachineParts } from './bootstrap.ts';
import { clusterNameLabel, clusterNameOf, ownerReference, type Pass } from './pass.ts';

export const poolNameLabel = 'cluster.x-k8s.io/pool-name';
const template = 'spec.template.spec';

function members({ core, object }: Pass, kind: string): KubeObject[] {
  const { name, namespace } = object.metadata;
  return core.cache
    .list(kind)
    .filter(({ metadata }) => metadata.namespace === namespace && metadata.labels?.[poolNameLabel] === name);
}

/** Gives each of the pool's infrastructure machines a Machine of the same name. */
async function createMachines(pass: Pass, kind: string): Promise<void> {
  const clusterName = clusterNameOf(pass.object);
  for (const { apiVersion, metadata } of members(pass, kind)) {
    const { name, namespace, deletionTimestamp, ownerReferences } = metadata;
    const hadMachine = ownerReferences?.some((owner) => owner.kind === 'Machine');
    if (deletionTimestamp || hadMachine || pass.read(pass.sibling('Machine', name))) continue;
    const labels = { [clusterNameLabel]: clusterName, [poolNameLabel]: pass.object.metadata.name };
    const infrastructureRef = { apiGroup: apiVersion.split('/')[0], kind, name };
    await pass.core.kube
      .create({
        apiVersion: pass.object.apiVersion,
        kind: 'Machine',
        metadata: { name, namespace, labels, ownerReferences: [ownerReference(pass.object)] },
        spec: { clusterName, bootstrap: { dataSecretName: '' }, infrastructureRef },
      })
      .catch(ignoring(409));
  }
}

export async function reconcilePool(pass: Pass): Promise<void> {
  await pass.hold();
  const bootstrapped = await provideBootstrap(pass, template);
  const infrastructure = await pass.adopt(`${template}.infrastructureRef`);
  const machineKind = text(infrastructure, 'status.infrastructureMachineKind');
  if (machineKind) await createMachines(pass, machineKind);

  // For pools, core reads only `ready`, and ignores an empty list while there are replicas.
  const ready = infrastructure?.status?.ready === true;
  const providerIDList = texts(infrastructure, 'spec.providerIDList');
  const replicas = infrastructure?.status?.replicas ?? 0;
  if (ready && (providerIDList.length > 0 || replicas === 0)) await pass.patch({ spec: { providerIDList } });
  await pass.report({
    phase: ready ? 'Running' : 'Provisioning',
    initialization: { bootstrapDataSecretCreated: bootstrapped, infrastructureProvisioned: ready },
    replicas: ready ? replicas : undefined,
  });
}

export async function deletePool(pass: Pass): Promise<void> {
  if (!(await removeMachineParts(pass, template))) return;
  for (const machine of members(pass, 'Machine')) await pass.core.kube.delete(machine);
  await pass.release();
}
