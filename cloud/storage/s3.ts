import { isAwsError } from '../account/errors.ts';
import { lazyService } from '../account/lazy-service.ts';

export const s3 = lazyService(() => import('./sdk.ts'));

export type Unreadable = 'unreadable';

/** For a bucket's setting, which CAPA's IAM policy lets be written but not read. */
export async function readable<Value>(read: Promise<Value>, absent: Value): Promise<Value | Unreadable> {
  try {
    return await read;
  } catch (error) {
    if (isAwsError(error, 'denied')) return 'unreadable';
    if (isAwsError(error, 'not-found')) return absent;
    throw error;
  }
}
