import { createHash } from 'node:crypto';
import { randomHex } from '../random.ts';

/** An id in EC2's form. The same seed gives the same id. */
export function ec2Id(prefix: string, seed = randomHex(prefix, 32)): string {
  return `${prefix}-${createHash('sha256').update(seed).digest('hex').slice(0, 17)}`;
}
