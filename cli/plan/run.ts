import { clusters } from '../../api/resources.ts';
import type { ControllerOptions } from '../../controllers/options.ts';
import { clusterNameLabel, coreOwnerName } from '../../controllers/framework/metadata.ts';
import { loadKubeconfig } from '../../runtime/kubeconfig.ts';
import { keyOf, type KubeObject } from '../../runtime/objects.ts';
import { managerCommand } from '../manager/command.ts';
import type { Flags } from '../manager/flags.ts';
import { controllerOptions } from '../manager/settings.ts';
import { readOnlyClient, requireManagementCluster } from '../shared/kube.ts';
import { exitCodes } from '../shared/options.ts';
import type { Result } from '../shared/output.ts';
import { planOf } from './findings.ts';
import type { PlanFlags } from './flags.ts';
import { deployedGates, managerName, refuseRosa } from './installation.ts';
import { readManifests } from './manifests.ts';
import { Overlay } from './overlay.ts';
import { checkPermissions } from './permissions.ts';
import { plannedTypes, rehearse } from './rehearsal.ts';
import { groupRolls, poolRolls } from './rolls.ts';
import { type CoreObject, stage, type Staged } from './stage.ts';
import { type PlanReport, toText } from './text.ts';

/** The manager's own defaults, under the gates that it runs with. */
async function optionsFor(flags: PlanFlags, overlay: Overlay, notes: string[]): Promise<ControllerOptions> {
  const deployed = await deployedGates(overlay, flags.managerNamespace);
  if (!deployed && !flags.standalone && !flags.featureGates) {
    notes.push(
      `the Deployment ${flags.managerNamespace}/${managerName} cannot be read, so the default feature gates are used`,
    );
  }
  if (deployed?.ROSA) notes.push('the gate ROSA is on; turn it off, or Capstan will not start');
  const defaults = managerCommand().opts<Flags>();
  const { namespace, serviceEndpoints } = flags;
  const featureGates = { ...deployed, ROSA: false, ...flags.featureGates };
  return controllerOptions({ ...defaults, namespace, serviceEndpoints, featureGates }, flags.managerNamespace);
}

function clusterOf(object: CoreObject): string | undefined {
  if (object.kind === clusters.kind) return object.metadata.name;
  return coreOwnerName(object, 'Cluster') ?? object.spec?.clusterName ?? object.metadata.labels?.[clusterNameLabel];
}

/**
 * Which objects to plan: those of each cluster that the manifests touch. If they hold only identities or Secrets, which
 * any cluster may use, all are planned.
 */
function selection({ cluster }: PlanFlags, staged: Staged[]): (object: KubeObject) => boolean {
  const placeOf = (object: KubeObject): string => `${object.metadata.namespace}/${clusterOf(object)}`;
  const touched = new Set(staged.filter(({ object }) => clusterOf(object)).map(({ object }) => placeOf(object)));
  const given = new Set(staged.map(({ object }) => object.metadata.uid));
  const isNarrow =
    touched.size > 0 || staged.some(({ object }) => plannedTypes.some(({ kind }) => kind === object.kind));
  return (object) =>
    (!cluster || clusterOf(object) === cluster) &&
    (!isNarrow || touched.has(placeOf(object)) || given.has(object.metadata.uid));
}

function stagingNotes(staged: Staged[]): string[] {
  return staged.flatMap(({ object, live }) => {
    const name = `${object.kind} ${keyOf(object)}`;
    if (object.spec?.topology)
      return [`${name} uses a ClusterClass; what Cluster API would generate from it is not planned`];
    const makesMachines = !live && /^(MachineDeployment|KubeadmControlPlane)$/.test(object.kind ?? '');
    return makesMachines
      ? [`${name} is new; Cluster API has yet to make its Machines, so their instances are not planned`]
      : [];
  });
}

function exitCodeOf({ objects, rolls, permissions }: PlanReport): number {
  const lacksAction = permissions.some(({ missing }) => missing.some((each) => !each.for));
  if (lacksAction || objects.some(({ problems }) => problems.length > 0)) return exitCodes.attention;
  return rolls.length > 0 || objects.some(({ changes }) => changes.length > 0) ? exitCodes.found : exitCodes.ok;
}

export async function plan(flags: PlanFlags): Promise<Result> {
  if (flags.standalone && !flags.filename) throw new Error('--standalone needs a manifest: pass -f');
  const manifests = await readManifests(flags.filename ?? []);
  const config = flags.standalone ? undefined : loadKubeconfig(flags.kubeconfig);
  const overlay = new Overlay(config);
  if (config) await requireManagementCluster(overlay, clusters);

  const notes: string[] = [];
  // This bypasses the overlay, where a list that fails would end the whole plan.
  await refuseRosa(config && readOnlyClient(config), manifests, notes);
  const options = await optionsFor(flags, overlay, notes);
  const defaultNamespace = flags.namespace ?? config?.getContextObject(config.currentContext)?.namespace ?? 'default';
  const staged = await stage(manifests, {
    overlay,
    gates: options.gates,
    defaultNamespace,
    onlyNamespace: flags.namespace,
  });
  const rehearsed = await rehearse(overlay, options, selection(flags, staged));
  const rolls = [...(await groupRolls(overlay, staged)), ...(await poolRolls(overlay, rehearsed))];
  if (flags.cluster && rehearsed.length === 0)
    throw new Error(`no AWS object belongs to a Cluster named ${flags.cluster}`);

  const permissions = await checkPermissions(
    rehearsed.flatMap(({ pass }) => pass ?? []),
    options.gates,
    flags.principal,
  );
  const result = { objects: rehearsed.map(planOf), rolls, permissions, notes: [...notes, ...stagingNotes(staged)] };
  return { text: toText(result), data: result, exitCode: exitCodeOf(result) };
}
