import type { KubeObject } from '../kube/client.ts';
import { isTree, text, tree, type Tree, type Value } from '../tree.ts';
import { clusterNameLabel, clusterNameOf, isControlPlane, reports, type Pass } from './pass.ts';

function members({ core, object }: Pass, kind: string): KubeObject[] {
  const { name, namespace } = object.metadata;
  return core.cache.list(kind).filter((each) => each.metadata.namespace === namespace && clusterNameOf(each) === name);
}

function failureDomainList(domains: Value): Value {
  if (!isTree(domains)) return domains;
  return Object.keys(domains)
    .sort()
    .map((name) => ({ name, ...(domains[name] as Tree) }));
}

export async function reconcileCluster(pass: Pass): Promise<void> {
  await pass.hold();
  const infrastructure = await pass.adopt('spec.infrastructureRef');
  const controlPlane = await pass.adopt('spec.controlPlaneRef');
  const infrastructureReady = reports(infrastructure, 'provisioned');
  const provisioned =
    infrastructureReady || !pass.object.spec?.infrastructureRef || reports(pass.object, 'infrastructureProvisioned');
  const controlPlaneReady = pass.reference('spec.controlPlaneRef')
    ? reports(controlPlane, 'controlPlaneInitialized', 'initialized')
    : members(pass, 'Machine').some((machine) => isControlPlane(machine) && machine.status?.nodeRef);
  const initialized = controlPlaneReady || reports(pass.object, 'controlPlaneInitialized');

  // The first endpoint stays for good.
  const controlPlaneEndpoint = [pass.object, infrastructureReady && infrastructure, initialized && controlPlane]
    .map((source) => tree(source, 'spec.controlPlaneEndpoint'))
    .find((endpoint) => text(endpoint, 'host'));
  if (controlPlaneEndpoint) await pass.patch({ spec: { controlPlaneEndpoint } });

  await pass.report(
    {
      phase: provisioned && controlPlaneEndpoint ? 'Provisioned' : 'Provisioning',
      initialization: { infrastructureProvisioned: provisioned, controlPlaneInitialized: initialized },
      failureDomains: infrastructureReady ? failureDomainList(infrastructure?.status?.failureDomains) : undefined,
    },
    { InfrastructureReady: infrastructureReady, ControlPlaneInitialized: initialized },
  );
}

/** Workers go first, then the control plane, then the infrastructure. */
export async function deleteCluster(pass: Pass): Promise<void> {
  await pass.report({ phase: 'Deleting' });
  const machines = members(pass, 'Machine');
  const stages = [
    [...members(pass, 'MachinePool'), ...machines.filter((machine) => !isControlPlane(machine))],
    machines.filter(isControlPlane),
    [pass.reference('spec.controlPlaneRef')],
    [pass.reference('spec.infrastructureRef')],
  ];
  for (const stage of stages) {
    let gone = true;
    for (const member of stage) gone = (await pass.remove(member)) && gone;
    if (!gone) return;
  }
  // No garbage collector runs here.
  const { name, namespace } = pass.object.metadata;
  for (const secret of await pass.core.kube.list('Secret', namespace, `${clusterNameLabel}=${name}`)) {
    if (secret.metadata.ownerReferences) await pass.core.kube.delete(secret);
  }
  await pass.release();
}
