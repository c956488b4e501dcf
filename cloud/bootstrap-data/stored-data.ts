import { gzipSync } from 'node:zlib';
import { CreateSecretCommand, DeleteSecretCommand } from '@aws-sdk/client-secrets-manager';
import { DeleteParameterCommand, PutParameterCommand } from '@aws-sdk/client-ssm';
import type { S3Bucket } from '../../api/awscluster.ts';
import type { CloudInit } from '../../api/awsmachine.ts';
import type { Aws } from '../account/aws.ts';
import { unless } from '../account/errors.ts';
import type { Service } from '../account/service.ts';
import { sha256 } from '../digests.ts';
import { deleteObject, putObject } from '../storage/objects.ts';
import { type Tags, toTagList } from '../tags.ts';
import { secretsManager, ssm } from './services.ts';

export type Backend = NonNullable<CloudInit['secureSecretsBackend']>;

export interface StoredChunks {
  backend: Backend;
  prefix: string;
  count: number;
}

export interface StoredObject {
  bucket: Pick<S3Bucket, 'name' | 'bestEffortDeleteObjects'>;
  key: string;
}

/** Where bootstrap data waits for its instance. IAM does not let the controller read it back. */
export type StoredData = StoredChunks | StoredObject;

export interface ChunkStore {
  service: Service;
  /** The start of the names that IAM policies grant to controllers and instances. */
  root: string;
  separator: string;
  chunkBytes: number;
  put(aws: Aws, name: string, chunk: Buffer, tags: Tags): Promise<unknown>;
  delete(aws: Aws, name: string): Promise<unknown>;
}

export const chunkStores: Record<Backend, ChunkStore> = {
  'secrets-manager': {
    service: secretsManager,
    root: 'aws.cluster.x-k8s.io/',
    separator: '-',
    chunkBytes: 64_000,
    put(aws, Name, SecretBinary, tags) {
      const ClientRequestToken = sha256(Name);
      const command = new CreateSecretCommand({ Name, SecretBinary, ClientRequestToken, Tags: toTagList(tags) });
      return aws.send(secretsManager, command);
    },
    delete: (aws, SecretId) =>
      aws.send(secretsManager, new DeleteSecretCommand({ SecretId, ForceDeleteWithoutRecovery: true })),
  },
  'ssm-parameter-store': {
    service: ssm,
    root: '/cluster.x-k8s.io/',
    separator: '/',
    // 4,096 characters of base64, the most that a standard parameter holds.
    chunkBytes: 3072,
    put(aws, Name, chunk, tags) {
      const Value = chunk.toString('base64');
      return aws.send(ssm, new PutParameterCommand({ Name, Value, Type: 'SecureString', Tags: toTagList(tags) }));
    },
    delete: (aws, Name) => aws.send(ssm, new DeleteParameterCommand({ Name })),
  },
};

// More than the largest Kubernetes Secret needs. The count can come from a spec, so it must be bounded.
const maxChunks = 400;

export function toChunks(value: Buffer, backend: Backend): Buffer[] {
  const packed = gzipSync(value);
  const size = chunkStores[backend].chunkBytes;
  return Array.from({ length: Math.ceil(packed.length / size) }, (_, i) => packed.subarray(i * size, (i + 1) * size));
}

function chunkName({ backend, prefix }: StoredChunks, index: number): string {
  return `${prefix}${chunkStores[backend].separator}${index}`;
}

export function describeData(data: StoredData): string {
  return `the bootstrap data in ${'key' in data ? `s3://${data.bucket.name}/${data.key}` : data.prefix}`;
}

/** Harmless to repeat, as long as one prefix is only ever used for one value. */
export async function storeData(
  aws: Aws,
  data: StoredData,
  { value, tags, cluster }: { value: Buffer; tags: Tags; cluster: string },
): Promise<void> {
  if ('key' in data) return putObject(aws, data.bucket, { key: data.key, body: value, cluster });
  for (const [index, chunk] of toChunks(value, data.backend).entries()) {
    await unless(chunkStores[data.backend].put(aws, chunkName(data, index), chunk, tags), 'exists');
  }
}

export async function deleteData(aws: Aws, data: StoredData): Promise<unknown> {
  if ('key' in data) return deleteObject(aws, data.bucket, data.key);
  for (let index = 0; index < Math.min(data.count, maxChunks); index++) {
    await unless(chunkStores[data.backend].delete(aws, chunkName(data, index)), 'not-found');
  }
}
