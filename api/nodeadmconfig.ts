import { z } from 'zod';
import { type BootstrapStatus, cloudConfigFields } from './bootstrap.ts';
import { freeForm, optional, text, texts } from './fields.ts';
import type { ApiObject, Template } from './kind.ts';

export const nodeadmConfigSpec = z.object({
  kubelet: optional(
    z.object({
      config: optional(freeForm, "A KubeletConfiguration that is merged over nodeadm's."),
      flags: texts('More kubelet flags, such as --node-labels=a=b.'),
    }),
    'Settings of the kubelet.',
  ),
  containerd: optional(
    z.object({
      config: text("TOML that is merged over nodeadm's containerd configuration."),
      baseRuntimeSpec: optional(freeForm, 'An OCI runtime spec that is merged over the default for all containers.'),
    }),
    'Settings of containerd.',
  ),
  featureGates: optional(z.record(z.string(), z.boolean()), 'Features of nodeadm to turn on or off.'),
  preNodeadmCommands: texts('Commands to run before nodeadm starts the kubelet.'),
  ...cloudConfigFields,
});

export type NodeadmConfigSpec = z.input<typeof nodeadmConfigSpec>;
export type NodeadmConfig = ApiObject<NodeadmConfigSpec, BootstrapStatus>;
export type NodeadmConfigTemplate = Template<NodeadmConfigSpec | null | undefined>;
