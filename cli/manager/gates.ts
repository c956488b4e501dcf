import { boolean, list } from './values.ts';

export type Gates = Record<string, boolean>;

/** CAPA's gates, with their defaults, by the stage that AllAlpha and AllBeta go by. */
const stages = {
  AllAlpha: {
    AutoControllerIdentityCreator: true,
    BootstrapFormatIgnition: false,
    EKSFargate: false,
    EventBridgeInstanceState: false,
    MachinePoolMachines: false,
    TagUnmanagedNetworkResources: true,
  },
  AllBeta: {
    AlternativeGCStrategy: false,
    EKS: true,
    EKSAllowAddRoles: false,
    EKSEnableIAM: false,
    ExternalResourceGC: true,
    MachinePool: true,
  },
};

export const defaultGates: Gates = { ...stages.AllAlpha, ...stages.AllBeta };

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

const accepted = new Set([...Object.keys(defaultGates), ...Object.keys(stages), ...coreGates, 'ROSA']);

/** Adds "Name=true,Other=false" to the gates that earlier flags set. */
export function parseGates(text: string, earlier: Gates = {}): Gates {
  const gates = { ...earlier };
  for (const pair of list(text)) {
    const [name = '', value, extra] = pair.split('=').map((part) => part.trim());
    if (!accepted.has(name))
      throw new Error(`unknown feature gate "${name}"; known: ${Object.keys(defaultGates).join(', ')}`);
    if (value === undefined || extra !== undefined) throw new Error(`expected ${name}=true or ${name}=false`);
    gates[name] = boolean(value);
  }
  return gates;
}

/** The state of every gate, given those that the user set. */
export function resolveGates(set: Gates = {}): Gates {
  if (set.ROSA) throw new Error('ROSA=true is not supported: Capstan does not manage Red Hat OpenShift clusters');
  const gates: Gates = {};
  for (const [stage, defaults] of Object.entries(stages)) {
    for (const [name, byDefault] of Object.entries(defaults)) gates[name] = set[name] ?? set[stage] ?? byDefault;
  }
  if (gates.EKS && gates.EKSAllowAddRoles && !gates.EKSEnableIAM) {
    throw new Error('the feature gate EKSAllowAddRoles needs EKSEnableIAM=true');
  }
  return gates;
}
