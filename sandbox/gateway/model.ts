import type { HttpRequest } from '../processes/moto.ts';
import type { Tree } from '../tree.ts';
import type { Ec2Kind } from './ec2/kinds.ts';
import type { Region } from './region.ts';
import type { Operation } from './requests.ts';
import type { ServiceName } from './services.ts';

export interface Exchange extends Operation {
  /** True for tests' own clients and for calls between models, which see no consistency lag. */
  outside: boolean;
  /** The request as it arrived, unless a model made or rewrote it. */
  http?: HttpRequest;
}

/** Passes the call on, with other parameters if given, and returns its result or throws its AwsError. */
export type Next = (params?: Tree) => Promise<Tree>;

export type Handler = (call: Exchange, next: Next) => Tree | Promise<Tree>;

/** One concern of AWS in one account and region. It keeps its state in its closure. */
export type Model = (region: Region) => {
  /** By `service:Action` or `service:*`. */
  handlers?: Partial<Record<`${ServiceName}:${string}`, Handler>>;
  /** Corrects EC2 resources before they are filtered. It must not change its argument. */
  views?: Partial<Record<Ec2Kind, (item: Tree) => Tree>>;
  /** EC2 resources that moto does not hold. */
  supplies?: Partial<Record<Ec2Kind, () => Tree[] | Promise<Tree[]>>>;
};
