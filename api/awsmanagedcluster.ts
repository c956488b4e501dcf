import { z } from 'zod';
import { controlPlaneEndpoint, failureDomains } from './cluster-fields.ts';
import { conditionFields, provisioning } from './conditions.ts';
import { flag, templateOf } from './fields.ts';
import type { ApiObject } from './kind.ts';

export const awsManagedClusterSpec = z.object({ controlPlaneEndpoint });

export const awsManagedClusterStatus = z.object({
  ready: flag('True once the AWSManagedControlPlane exists, which then builds the infrastructure.'),
  initialization: provisioning,
  failureDomains,
  ...conditionFields,
});

export const awsManagedClusterTemplateSpec = templateOf(awsManagedClusterSpec);

export type AWSManagedClusterSpec = z.input<typeof awsManagedClusterSpec>;
export type AWSManagedClusterStatus = z.input<typeof awsManagedClusterStatus>;
export type AWSManagedCluster = ApiObject<AWSManagedClusterSpec, AWSManagedClusterStatus>;
export type AWSManagedClusterTemplate = ApiObject<z.input<typeof awsManagedClusterTemplateSpec>>;
