import { z } from 'zod';
import { controlPlaneEndpoint, failureDomains } from './cluster-fields.ts';
import { conditionFields, provisioning } from './conditions.ts';
import { flag } from './fields.ts';
import type { ApiObject, Template } from './kind.ts';

export const awsManagedClusterSpec = z.object({ controlPlaneEndpoint });

export const awsManagedClusterStatus = z.object({
  ready: flag('True once the AWSManagedControlPlane exists, which then builds the infrastructure.'),
  initialization: provisioning,
  failureDomains,
  ...conditionFields,
});

export type AWSManagedClusterSpec = z.input<typeof awsManagedClusterSpec>;
export type AWSManagedCluster = ApiObject<AWSManagedClusterSpec, z.input<typeof awsManagedClusterStatus>>;
export type AWSManagedClusterTemplate = Template<AWSManagedClusterSpec>;
