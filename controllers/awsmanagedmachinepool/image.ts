// Who picks the nodes' image, EKS or we, and of which family.
import type { AMITypes, Nodegroup } from '@aws-sdk/client-eks';
import type { AWSManagedMachinePoolSpec as Spec } from '../../api/awsmanagedmachinepool.ts';
import type { MachineSpec } from '../../api/core.ts';
import type { AmiReference } from '../../api/instance.ts';
import type { LaunchTemplateSpec } from '../../api/pools.ts';
import { hasAmazonLinux2 } from '../../cloud/eks/nodegroup-version.ts';
import { Problem } from '../../cloud/engine/resource.ts';
import type { Image } from '../../cloud/instances/images.ts';
import type { Architecture } from '../../cloud/instances/instance-types.ts';

/** The API server fills this in, so it cannot be told from a spec that names no family. */
const defaultAmiType = 'AL2_x86_64';

export function namedFamily({ amiType }: Spec): Spec['amiType'] {
  return amiType === defaultAmiType ? undefined : amiType;
}

/** The family for a spec that names none: the default one while AWS publishes it, and then its successor. */
export function stockFamily(
  bootstrap: MachineSpec['bootstrap'],
  version: string | undefined,
  architecture: Architecture,
): AMITypes {
  if (bootstrap.configRef?.kind !== 'NodeadmConfig' && hasAmazonLinux2(version)) {
    return architecture === 'arm64' ? 'AL2_ARM_64' : defaultAmiType;
  }
  return architecture === 'arm64' ? 'AL2023_ARM_64_STANDARD' : 'AL2023_x86_64_STANDARD';
}

export function namesImage({ ami, imageLookupFormat, imageLookupOrg, imageLookupBaseOS }: LaunchTemplateSpec): boolean {
  return [ami?.id, ami?.eksLookupType, imageLookupFormat, imageLookupOrg, imageLookupBaseOS].some(Boolean);
}

/** Who picks the image cannot change once the group exists. CAPA always puts an image into a launch template. */
export function eksPicksImage(
  spec: Spec,
  bootstrap: MachineSpec['bootstrap'],
  group: { live?: Nodegroup; takenOver: boolean },
): boolean {
  if (!spec.awsLaunchTemplate) return true;
  if (namesImage(spec.awsLaunchTemplate) || group.takenOver) return false;
  if (group.live) return group.live.amiType !== 'CUSTOM';
  // EKS would run the bootstrap script a second time, and takes no plain cloud-config.
  if (spec.amiType === 'CUSTOM' || bootstrap.configRef?.kind === 'EKSConfig') return false;
  return namedFamily(spec) !== undefined || spec.amiVersion !== undefined || !bootstrap.dataSecretName;
}

/** What to look up in SSM for a launch template that names no image. Undefined follows the bootstrap kind. */
export function lookupType(spec: Spec): AmiReference['eksLookupType'] {
  const family = namedFamily(spec);
  if (!family || family === 'CUSTOM') return undefined;
  if (family.startsWith('AL2_')) return family.endsWith('GPU') ? 'AmazonLinuxGPU' : 'AmazonLinux';
  if (family.endsWith('STANDARD')) return 'AmazonLinux2023';
  if (family.startsWith('AL2023') && family.endsWith('NVIDIA')) return 'AmazonLinux2023GPU';
  throw new Problem(
    `an EKSConfig cannot bootstrap ${family}; set awsLaunchTemplate.ami.id, or give other bootstrap data`,
  );
}

/** As much of EKS's image as the launch template depends on. On Bottlerocket the root volume's settings are for the data volume. */
export function imageOfEks(amiType = ''): Image {
  const windows = amiType.startsWith('WINDOWS');
  const deviceName = windows ? '/dev/sda1' : amiType.startsWith('BOTTLEROCKET') ? '/dev/xvdb' : '/dev/xvda';
  return { id: '', windows, root: { deviceName, size: 0 } };
}
