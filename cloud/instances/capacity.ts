import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';

/** The extended resources that each maker's device plugin advertises. */
const gpuResources: Record<string, string> = {
  NVIDIA: 'nvidia.com/gpu',
  AMD: 'amd.com/gpu',
  Habana: 'habana.ai/gaudi',
};

/** What a node of this type offers, in Kubernetes' names and quantities. */
export function capacityOf({ VCpuInfo, MemoryInfo, GpuInfo, NeuronInfo }: InstanceTypeInfo): Record<string, string> {
  const counts = new Map<string, number>();
  const add = (name: string | undefined, count = 0): void => {
    if (name && count > 0) counts.set(name, (counts.get(name) ?? 0) + count);
  };
  add('cpu', VCpuInfo?.DefaultVCpus);
  // EC2 counts a share of a GPU as zero; to the device plugin it is one.
  for (const { Manufacturer = '', Count } of GpuInfo?.Gpus ?? []) add(gpuResources[Manufacturer], Count || 1);
  for (const { Count } of NeuronInfo?.NeuronDevices ?? []) add('aws.amazon.com/neuron', Count);
  return {
    ...Object.fromEntries([...counts].map(([name, count]) => [name, String(count)])),
    ...(MemoryInfo?.SizeInMiB && { memory: `${MemoryInfo.SizeInMiB}Mi` }),
  };
}
