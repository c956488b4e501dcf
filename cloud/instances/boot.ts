import { GetConsoleOutputCommand } from '@aws-sdk/client-ec2';
import type { Aws } from '../account/aws.ts';
import { isAwsError } from '../account/errors.ts';
import { singleLookup } from '../account/lookup.ts';
import { ec2 } from '../account/services.ts';
import { failureMarker } from '../bootstrap-data/boot-scripts.ts';
import { deleteData, describeData } from '../bootstrap-data/stored-data.ts';
import { destroy, type Plan, type Resource, resource } from '../engine/resource.ts';
import { asJournalEntries, type MachineNotes } from './notes.ts';

/** Deletes the stored bootstrap data. Run it once the node has joined, or no longer can. */
export function dataCleanupResource(notes: MachineNotes, { optional }: { optional: boolean }): Resource {
  const plan = (): Plan => {
    const data = notes.get('data');
    if (!data) return {};
    const change = destroy(describeData(data), (aws) => deleteData(aws, data));
    return { changes: [{ ...change, notes: asJournalEntries({ data: undefined }) }] };
  };
  return resource({
    id: 'bootstrap-data',
    condition: { type: 'BootstrapDataDeleted', failedReason: 'BootstrapDataDeletionFailed', optional },
    observe: () => Promise.resolve(),
    diff: plan,
    remove: plan,
  });
}

// The console may show join tokens, so only lines of a known form are repeated, and only their harmless part.
const symptoms: [RegExp, string][] = [
  [new RegExp(`${failureMarker}(?!%s)([ -~]{1,200})`), 'it could not fetch its bootstrap data: $1'],
  [/error execution phase ([a-z/-]{1,60})/, 'kubeadm failed in the phase $1'],
  [/Failed to run module ([\w-]{1,60})/, "cloud-init's module $1 failed"],
  [/Ignition failed|Ignition has failed/, 'Ignition failed'],
];

export function diagnose(consoleOutput: string): string | undefined {
  for (const [pattern, meaning] of symptoms) {
    const match = pattern.exec(consoleOutput);
    if (match) return match[0].replace(pattern, meaning);
  }
  return undefined;
}

const diagnoses = singleLookup(async (aws, InstanceId): Promise<string> => {
  const read = (Latest: boolean): Promise<{ Output?: string }> =>
    aws.send(ec2, new GetConsoleOutputCommand({ InstanceId, Latest }));
  // Only Nitro instances offer the latest output.
  const { Output = '' } = await read(true).catch((error: unknown) => {
    if (!isAwsError(error, 'invalid')) throw error;
    return read(false);
  });
  const cause = diagnose(Buffer.from(Output, 'base64').toString());
  return cause ?? 'its console shows no known failure; see /var/log/cloud-init-output.log on it';
}, 'fact');

/** Why an instance has not become a node, as far as its console tells. */
export async function bootDiagnosis(aws: Aws, instanceId: string): Promise<string> {
  try {
    return await aws.read(diagnoses, instanceId);
  } catch (error) {
    if (!isAwsError(error)) throw error;
    return `its console may tell why, but ${error.message}`;
  }
}
