import type { Image } from '../images.ts';

const minors = [29, 30, 31, 32, 33, 34, 35];
const lastAmazonLinux2Minor = 32;
const variants = [
  ...['amazon-linux-2', 'amazon-linux-2-arm64', 'amazon-linux-2-gpu'],
  ...['x86_64/standard', 'arm64/standard', 'x86_64/nvidia', 'arm64/nvidia'].map((each) => `amazon-linux-2023/${each}`),
];

/** The EKS-optimized image for a version such as `1.33`, and a variant as SSM's path names it. */
export function eksImage(version: string, variant: string): Image {
  return {
    name: `amazon-eks-node-${variant.replaceAll('/', '-')}-${version}-v20260601`,
    owner: '602401143452',
    architecture: variant.includes('arm64') ? 'arm64' : 'x86_64',
    rootDeviceName: '/dev/xvda',
    size: 20,
  };
}

export function hasAmazonLinux2(version: string): boolean {
  return Number(version.split('.')[1]) <= lastAmazonLinux2Minor;
}

/** By the name of the public SSM parameter that recommends each. */
export const eksImages = new Map(
  minors.flatMap((minor) =>
    variants
      .filter((variant) => variant.includes('2023') || hasAmazonLinux2(`1.${minor}`))
      .map((variant) => {
        const name = `/aws/service/eks/optimized-ami/1.${minor}/${variant}/recommended/image_id`;
        return [name, eksImage(`1.${minor}`, variant)] as const;
      }),
  ),
);
