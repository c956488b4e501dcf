import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';

/** The extended resources that each maker's device plugin advertises. */
const gpuResources: Record<string, string> = {
  NVIDIA: 'nvidia.com/gpu',
  AMD: 'amd.com/gpu',
  Habana: 'habana.ai/gaudi',
};

/** What a node of this type offers, in Kubernetes' names. Memory is in MiB. */
function amountsOf({ VCpuInfo, MemoryInfo, GpuInfo, NeuronInfo }: InstanceTypeInfo): Map<string, number> {
  const counts = new Map<string, number>();
  const add = (name: string | undefined, count = 0): void => {
    if (name && count > 0) counts.set(name, (counts.get(name) ?? 0) + count);
  };
  add('cpu', VCpuInfo?.DefaultVCpus);
  add('memory', MemoryInfo?.SizeInMiB);
  // EC2 counts a share of a GPU as zero; to the device plugin it is one.
  for (const { Manufacturer = '', Count } of GpuInfo?.Gpus ?? []) add(gpuResources[Manufacturer], Count || 1);
  for (const { Count } of NeuronInfo?.NeuronDevices ?? []) add('aws.amazon.com/neuron', Count);
  return counts;
}

/** What a node offers whichever of these types it gets, so that no autoscaler counts on more. */
export function capacityOf(types: InstanceTypeInfo[]): Record<string, string> {
  const amounts = types.map(amountsOf);
  return Object.fromEntries(
    [...(amounts[0]?.keys() ?? [])].flatMap((name) => {
      const least = Math.min(...amounts.map((each) => each.get(name) ?? 0));
      return least > 0 ? [[name, name === 'memory' ? `${least}Mi` : String(least)]] : [];
    }),
  );
}
