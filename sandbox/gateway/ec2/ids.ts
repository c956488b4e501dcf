import { createHash, randomUUID } from 'node:crypto';

/** An id in EC2's form. The same seed gives the same id. */
export function ec2Id(prefix: string, seed: string = randomUUID()): string {
  return `${prefix}-${createHash('sha256').update(seed).digest('hex').slice(0, 17)}`;
}
