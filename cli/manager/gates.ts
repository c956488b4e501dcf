import { defaultFeatureGates, type FeatureGate, type FeatureGates } from '../../api/gates.ts';
import { boolean, list } from './values.ts';

export type Gates = Record<string, boolean>;

/** The gates that AllBeta sets. AllAlpha sets the others. */
const betaGates: FeatureGate[] = [
  'AlternativeGCStrategy',
  'EKS',
  'EKSAllowAddRoles',
  'EKSEnableIAM',
  'ExternalResourceGC',
  'MachinePool',
];
const gateNames = Object.keys(defaultFeatureGates) as FeatureGate[];

/** Cluster API's own gates. They steer nothing in a provider, but CAPA accepts them, so manifests may hold them. */
const coreGates = [
  'ClusterTopology',
  'InPlaceUpdates',
  'KubeadmBootstrapFormatIgnition',
  'MachineSetPreflightChecks',
  'MachineTaintPropagation',
  'PriorityQueue',
  'ReconcilerRateLimiting',
  'RuntimeSDK',
];

const accepted = new Set([...gateNames, ...coreGates, 'AllAlpha', 'AllBeta']);

/** Adds "Name=true,Other=false" to the gates that earlier flags set. */
export function parseGates(text: string, earlier: Gates = {}): Gates {
  const gates = { ...earlier };
  for (const pair of list(text)) {
    const [name = '', value, extra] = pair.split('=').map((part) => part.trim());
    if (!accepted.has(name)) throw new Error(`unknown feature gate "${name}"; known: ${gateNames.join(', ')}`);
    if (value === undefined || extra !== undefined) throw new Error(`expected ${name}=true or ${name}=false`);
    gates[name] = boolean(value);
  }
  return gates;
}

/** The state of every gate, given those that the user set. */
export function resolveGates(set: Gates = {}): FeatureGates {
  if (set.ROSA) throw new Error('ROSA=true is not supported: Capstan does not manage Red Hat OpenShift clusters');
  const gates = { ...defaultFeatureGates };
  for (const name of gateNames.filter((gate) => gate !== 'ROSA')) {
    gates[name] = set[name] ?? set[betaGates.includes(name) ? 'AllBeta' : 'AllAlpha'] ?? gates[name];
  }
  if (gates.EKS && gates.EKSAllowAddRoles && !gates.EKSEnableIAM) {
    throw new Error('the feature gate EKSAllowAddRoles needs EKSEnableIAM=true');
  }
  return gates;
}
