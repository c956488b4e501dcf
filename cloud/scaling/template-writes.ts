import {
  CreateLaunchTemplateCommand,
  CreateLaunchTemplateVersionCommand,
  type RequestLaunchTemplateData,
} from '@aws-sdk/client-ec2';
import type { Aws } from '../account/aws.ts';
import { ec2 } from '../account/services.ts';
import { digest } from '../digests.ts';
import { createIdempotent, type Change } from '../engine/change.ts';
import { tagSpecifications } from '../tags.ts';
import { type PoolScope, poolTags } from './scope.ts';
import { formatMetadata, type VersionMetadata } from './version-metadata.ts';
import type { Template } from './template-lookups.ts';
import { type Bootstrap, store, userDataOf } from './user-data.ts';

export interface NewVersion {
  /** All but the user data. */
  data: RequestLaunchTemplateData;
  bootstrap: Bootstrap;
  metadata: VersionMetadata;
  /** The version from which it inherits whatever `data` leaves out. */
  source?: number;
}

/** What both create calls say of a version. Its object is stored in S3 first, so that no version points to nothing. */
async function prepare(
  aws: Aws,
  { name }: PoolScope,
  { data, bootstrap, metadata }: NewVersion,
): Promise<{ VersionDescription: string; LaunchTemplateData: RequestLaunchTemplateData }> {
  const UserData = (await userDataOf(aws, name, bootstrap)) || undefined;
  await store(aws, name, bootstrap);
  return { VersionDescription: formatMetadata(metadata), LaunchTemplateData: { ...data, UserData } };
}

/** AWS refuses a token that comes again with other content, so the content is part of the key. */
function versionKey(number: number, { renewAt, ...metadata }: VersionMetadata): string {
  return `${number}-${digest(metadata).slice(0, 8)}`;
}

export function createTemplate(scope: PoolScope, version: NewVersion): Change {
  const what = `launch template ${scope.name}`;
  return createIdempotent(what, versionKey(1, version.metadata), async (aws, ClientToken) => {
    const command = new CreateLaunchTemplateCommand({
      ...(await prepare(aws, scope, version)),
      ClientToken,
      LaunchTemplateName: scope.name,
      TagSpecifications: tagSpecifications('launch-template', poolTags(scope)),
    });
    await aws.send(ec2, command);
  });
}

export function createVersion(
  scope: PoolScope,
  { id, latest }: Pick<Template, 'id' | 'latest'>,
  version: NewVersion,
): Change {
  const what = `version ${latest + 1} of launch template ${scope.name}`;
  return createIdempotent(what, versionKey(latest + 1, version.metadata), async (aws, ClientToken) => {
    const command = new CreateLaunchTemplateVersionCommand({
      ...(await prepare(aws, scope, version)),
      ClientToken,
      LaunchTemplateId: id,
      SourceVersion: version.source?.toString(),
    });
    await aws.send(ec2, command);
  });
}
