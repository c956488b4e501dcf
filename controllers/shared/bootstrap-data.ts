import { Problem } from '../../cloud/engine/resource.ts';
import type { ControllerContext } from '../framework/context.ts';
import type { ObjectPass } from '../framework/pass.ts';
import { secretReader, secretText } from '../framework/secrets.ts';

export interface BootstrapData {
  value: Buffer;
  /** `cloud-config` or `ignition`. */
  format: string;
}

/** Resolves to undefined while the Secret does not exist. */
export type BootstrapDataReader = (pass: ObjectPass, secretName: string) => Promise<BootstrapData | undefined>;

const missingPollMs = 5000;

export function bootstrapDataReader(context: ControllerContext): BootstrapDataReader {
  const readSecret = secretReader(context);
  return async (pass, name) => {
    const secret = await readSecret(pass, name);
    if (!secret) {
      // A Secret that someone makes by hand may lack the label, and is then not watched.
      pass.runAgainAt(Date.now() + missingPollMs);
      return undefined;
    }
    const { value, format } = secret.data ?? {};
    if (!value) throw new Problem(`the bootstrap Secret ${name} has no data under the key "value"`);
    return {
      value: Buffer.from(value, 'base64'),
      format: format ? secretText(secret, 'format').trim() : 'cloud-config',
    };
  };
}
