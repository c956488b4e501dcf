import { gzipSync } from 'node:zlib';
import type { S3Bucket } from '../../api/awscluster.ts';
import type { AWSMachineSpec } from '../../api/awsmachine.ts';
import type { Aws } from '../account/aws.ts';
import { Problem } from '../engine/resource.ts';
import { objectUrl } from '../storage/objects.ts';
import { backendEndpoint, bootStub } from './boot-stub.ts';
import { ignitionPointer } from './ignition.ts';
import { nodeConfigParts } from './node-config.ts';
import {
  type Backend,
  chunkStores,
  type StoredChunks,
  type StoredData,
  type StoredObject,
  toChunks,
} from './stored-data.ts';

/** How one machine's bootstrap data reaches its instance. */
export interface Delivery {
  value: Buffer;
  /** Set where a boot stub fetches the data. */
  chunks?: { backend: Backend; count: number };
  /** MIME parts that the stub has to carry in the clear. */
  openParts?: string[];
  /** Where to store the data; undefined if it goes into user data. `name` is new and starts with the namespace. */
  place(name: string): StoredData | undefined;
  userData(aws: Aws, stored: StoredData | undefined): Promise<Buffer>;
}

/** Where Ignition data goes. */
type ObjectLocation = { bucket: S3Bucket | undefined; key: string };

const maxUserDataBytes = 16_384;

export function deliveryOf(
  spec: AWSMachineSpec,
  { value, format }: { value: Buffer; format: string },
  objects: ObjectLocation,
): Delivery {
  if (format === 'ignition' || spec.ignition) {
    if (spec.ignition?.storageType !== 'UnencryptedUserData') return throughBucket(spec, value, objects);
    return direct(value, 'set ignition.storageType to ClusterObjectStore');
  }
  if (!spec.cloudInit?.insecureSkipSecretsManager) return throughChunks(spec, value);
  const cure = 'remove cloudInit.insecureSkipSecretsManager';
  return direct(
    packed(spec, value),
    spec.uncompressedUserData === false ? cure : `set uncompressedUserData to false, or ${cure}`,
  );
}

export function packed({ uncompressedUserData }: AWSMachineSpec, userData: Buffer): Buffer {
  return uncompressedUserData === false ? gzipSync(userData) : userData;
}

export function chunksAt(chunks: NonNullable<Delivery['chunks']>, name: string): StoredChunks {
  return { ...chunks, prefix: chunkStores[chunks.backend].root + name };
}

function direct(value: Buffer, cure: string): Delivery {
  if (value.length > maxUserDataBytes) {
    throw new Problem(`the bootstrap data has ${value.length} bytes, but user data holds ${maxUserDataBytes}; ${cure}`);
  }
  return { value, place: () => undefined, userData: () => Promise.resolve(value) };
}

function throughChunks(spec: AWSMachineSpec, value: Buffer): Delivery {
  const backend = spec.cloudInit?.secureSecretsBackend ?? 'secrets-manager';
  const chunks = { backend, count: toChunks(value, backend).length };
  const openParts = nodeConfigParts(value);
  return {
    value,
    chunks,
    openParts,
    place: (name) => chunksAt(chunks, name),
    async userData(aws, stored) {
      // The spec may name another backend by now than the one that holds the data.
      const held = stored as StoredChunks;
      return packed(spec, bootStub(held, await backendEndpoint(aws, held.backend), false, openParts));
    },
  };
}

function throughBucket(spec: AWSMachineSpec, value: Buffer, { bucket, key }: ObjectLocation): Delivery {
  if (!bucket) {
    throw new Problem(
      'Ignition data is stored in S3, but the AWSCluster has no spec.s3Bucket; add one, or set ignition.storageType to UnencryptedUserData',
    );
  }
  return {
    value,
    place: () => ({ bucket: { name: bucket.name, bestEffortDeleteObjects: bucket.bestEffortDeleteObjects }, key }),
    userData: async (aws, stored) =>
      ignitionPointer(await objectUrl(aws, bucket, (stored as StoredObject).key), spec.ignition),
  };
}
