import type { NodeHttpHandler } from '@smithy/node-http-handler';
import type { AwsCredentialIdentityProvider } from '@smithy/types';
import type { Quota } from './budget.ts';

export interface ClientConfig {
  region: string;
  credentials: AwsCredentialIdentityProvider;
  endpoint: string | undefined;
  requestHandler: NodeHttpHandler;
  maxAttempts: number;
  cacheMiddleware: boolean;
}

/** An AWS service. One that only a single folder calls is defined in that folder. */
export interface Service<Client extends object = object> {
  /** The SDK's service id, which labels metrics. */
  id: string;
  /** The service's prefix in IAM actions. */
  prefix: string;
  quotas(operation: string): Quota[];
  connect(config: ClientConfig): Client;
}
