import { Aws } from '../account/aws.ts';
import { unless } from '../account/errors.ts';
import { listLookup } from '../account/lookup.ts';
import { listTagged } from '../ownership/tagged.ts';
import type { Tags } from '../tags.ts';
import type { Backend } from './stored-data.ts';

export interface ListedChunk {
  backend: Backend;
  prefix: string;
  index: number;
  tags: Tags;
}

/** Secrets Manager ends an ARN with six random characters. */
const arnPatterns: [Backend, RegExp][] = [
  ['secrets-manager', /:secret:(.+)-(\d+)-\w{6}$/],
  ['ssm-parameter-store', /:parameter(\/.+)\/(\d+)$/],
];

/**
 * The secrets and parameters that Capstan or CAPA stored in the region, under one key: the empty string. CAPA's IAM
 * policy allows no other way to read their tags.
 */
export const chunkListing = listLookup<ListedChunk>({
  // More than one, or requests that come together would not share a call.
  maxKeys: 2,
  refresh: 'slow',
  async list(aws) {
    const tagged = await listTagged(aws, ['secretsmanager:secret', 'ssm:parameter']);
    return tagged.flatMap(({ arn, tags }) =>
      arnPatterns.flatMap(([backend, pattern]) => {
        const [, prefix, index] = pattern.exec(arn) ?? [];
        return prefix ? [{ backend, prefix, index: Number(index), tags }] : [];
      }),
    );
  },
  keysOf: () => [''],
  idOf: ({ prefix, index }) => `${prefix} ${index}`,
});

/** Empty if the identity may not list them. */
export async function listChunks(aws: Aws): Promise<ListedChunk[]> {
  return (await unless(aws.read(chunkListing, ''), 'denied')) ?? [];
}
