// EKS accepts a change and may fail it minutes later. The journal remembers each such try, so that a failure is
// reported and not repeated in a loop.
import { createHash } from 'node:crypto';
import * as z from 'zod/mini';
import { json } from '../journal/codecs.ts';

export interface Try {
  /** The fingerprint of what was asked for. */
  of: string;
  /** When it was sent, or once it has failed, when that was seen. */
  at: number;
  updateId?: string;
  /** Its outcome cannot be read, for lack of eks:DescribeUpdate. */
  blind?: boolean;
  /** EKS did not even accept it. */
  refused?: boolean;
  error?: string;
}

const retryAfterMinutes = 10;
export const retryAdvice = `it is tried again after ${retryAfterMinutes} minutes, or when its part of the spec changes`;

export function fingerprint(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 12);
}

const [maybeText, maybeFlag] = [z.optional(z.string()), z.optional(z.boolean())];
export const tryCodec = json<Try>(
  z.object({
    of: z.string(),
    at: z.number(),
    updateId: maybeText,
    blind: maybeFlag,
    refused: maybeFlag,
    error: maybeText,
  }),
);

export function isRecent({ at }: Try): boolean {
  return Date.now() - at < retryAfterMinutes * 60_000;
}
