import type { Cluster as EksCluster } from '@aws-sdk/client-eks';
import type { AWSManagedControlPlane } from '../../api/awsmanagedcontrolplane.ts';
import { controlPlaneCondition, terminalReasons } from '../../cloud/eks/cluster.ts';
import { updatesCondition, versionAheadReason } from '../../cloud/eks/updates.ts';
import { statusVersion } from '../../cloud/eks/versions.ts';
import { isGeneralPurpose, type Subnet } from '../../cloud/network/scope.ts';
import { waitTimedOut } from '../shared/long-waits.ts';
import type { ControlPlanePass } from './resources.ts';

export function recordCluster(object: AWSManagedControlPlane, cluster: EksCluster): void {
  const { spec } = object;
  const { serviceIpv4Cidr, serviceIpv6Cidr } = cluster.kubernetesNetworkConfig ?? {};
  spec.controlPlaneEndpoint = { host: cluster.endpoint, port: 443 };
  object.status = {
    ...object.status,
    version: statusVersion(cluster.version, spec.version),
    serviceCIDR: serviceIpv6Cidr || serviceIpv4Cidr,
    certificateAuthorityData: cluster.certificateAuthority?.data,
    failureMessage: undefined,
  };
}

export function recordFailureDomains(object: AWSManagedControlPlane, subnets: Subnet[]): void {
  const zones = subnets.filter((subnet) => !subnet.isPublic && isGeneralPurpose(subnet));
  (object.status ??= {}).failureDomains = Object.fromEntries(
    zones.map(({ availabilityZone }) => [availabilityZone, { controlPlane: true }]),
  );
}

/** A call that fails says nothing about the cluster, so only EKS's own word takes `ready` away. */
export function recordReadiness(pass: ControlPlanePass, becameReady: boolean): void {
  const status = (pass.object.status ??= {});
  const { reason = '', message } = pass.conditions.get(controlPlaneCondition.type) ?? {};
  status.externalManagedControlPlane = true;
  if (Object.values(terminalReasons).includes(reason)) {
    status.ready = false;
    status.failureMessage = message;
  } else if (becameReady) {
    status.ready = status.initialized = true;
    status.initialization = { controlPlaneInitialized: true, provisioned: true };
  }
  status.ready ??= false;
  setSignal(pass, 'Available', status.ready, 'NotAvailable');
}

/** CAPA's two conditions for work under way. An update that runs its course leaves the control plane `Ready`. */
export function recordProgress(pass: ControlPlanePass): void {
  const [existence, updates] = [controlPlaneCondition, updatesCondition].map(({ type }) => pass.conditions.get(type));
  const isCreating = existence?.reason === controlPlaneCondition.waitingReason || existence?.reason === waitTimedOut;
  if (isCreating || existence?.status === 'True') setSignal(pass, 'EKSControlPlaneCreating', isCreating, 'created');
  if (!updates) return;
  const isUpdating = updates.reason === updatesCondition.waitingReason || updates.reason === waitTimedOut;
  setSignal(pass, 'EKSControlPlaneUpdating', isUpdating, 'updated');
  if (updates.severity === 'Info' || updates.reason === versionAheadReason)
    pass.setCondition({ ...updates, optional: true });
}

/** A condition that tells a state, and has no say in `Ready`. */
function setSignal(pass: ControlPlanePass, type: string, holds: boolean, otherwise: string): void {
  pass.setCondition(
    holds ? { type, status: 'True' } : { type, status: 'False', reason: otherwise, severity: 'Info', optional: true },
  );
}
