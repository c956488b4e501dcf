import { text, type Tree } from '../../tree.ts';
import { AwsError, onCode } from '../errors.ts';
import type { Model } from '../model.ts';

const maxSecretBytes = 65_536;

function contentOf(secret: Tree | undefined): Buffer {
  const binary = text(secret, 'SecretBinary');
  return binary ? Buffer.from(binary, 'base64') : Buffer.from(text(secret, 'SecretString') ?? '');
}

/** Secrets Manager: repeatable creates, the size limit, and forced deletes that always succeed. */
export const secrets: Model = (region) => ({
  handlers: {
    'secretsmanager:CreateSecret': async ({ params }, next) => {
      if (contentOf(params).length > maxSecretBytes) {
        throw new AwsError('ValidationException', `A secret has at most ${maxSecretBytes} bytes`);
      }
      const created = await next().catch(onCode('ResourceExistsException', undefined));
      if (created) return created;
      const current = await region.moto('secretsmanager', 'GetSecretValue', { SecretId: params.Name });
      const { ARN, Name, VersionId } = current;
      if (VersionId === params.ClientRequestToken && contentOf(current).equals(contentOf(params)))
        return { ARN, Name, VersionId };
      throw new AwsError(
        'ResourceExistsException',
        `The operation failed because the secret ${text(params, 'Name')} already exists.`,
      );
    },
    'secretsmanager:DeleteSecret': ({ params }, next) =>
      params.ForceDeleteWithoutRecovery
        ? next().catch(onCode('ResourceNotFoundException', { Name: params.SecretId }))
        : next(),
  },
});
