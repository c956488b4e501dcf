import { z } from 'zod';
import { type BootstrapStatus, cloudConfigFields } from './bootstrap.ts';
import { flag, optional, required, text, textMap, texts } from './fields.ts';
import type { ApiObject, Template } from './kind.ts';

export const eksConfigSpec = z.object({
  kubeletExtraArgs: textMap('More kubelet flags, by name without the dashes.'),
  containerRuntime: text('The container runtime that the bootstrap script sets up.'),
  dnsClusterIP: text("The address of the cluster's DNS service."),
  dockerConfigJson: text('The content of /etc/docker/daemon.json.'),
  apiRetryAttempts: optional(z.int(), 'How often the bootstrap script retries AWS calls.'),
  pauseContainer: optional(
    z.object({
      accountNumber: required(z.string(), 'The AWS account whose registry holds the image.'),
      version: required(z.string(), 'The tag of the image.'),
    }),
    'Where the pause image comes from.',
  ),
  useMaxPods: flag('Limits pods to the number of addresses that the instance type can hold.'),
  serviceIPV6Cidr: text("The cluster's IPv6 service block. Setting it makes the node use IPv6."),
  preBootstrapCommands: texts('Commands to run before the bootstrap script.'),
  postBootstrapCommands: texts('Commands to run after the bootstrap script.'),
  boostrapCommandOverride: text("A program to run in place of /etc/eks/bootstrap.sh. The field's name is spelt so."),
  ...cloudConfigFields,
});

export type EKSConfigSpec = z.input<typeof eksConfigSpec>;
export type EKSConfig = ApiObject<EKSConfigSpec, BootstrapStatus>;
export type EKSConfigTemplate = Template<EKSConfigSpec | undefined>;
