import type { Aws } from '../account/aws.ts';
import type { Item } from './item.ts';

export interface Located extends Item {
  kind: string;
  account: string;
  /** `global` for a kind that has none. */
  region: string;
  /** The credentials that could list it. */
  aws: Aws;
}
