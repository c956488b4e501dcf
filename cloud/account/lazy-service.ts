import type { MetadataBearer } from '@smithy/types';
import type { Command } from './caller.ts';
import type { Calls } from './lookup.ts';
import type { Service } from './service.ts';

type Operation<Sdk> = { [Key in keyof Sdk]: Key extends `${infer Name}Command` ? Name : never }[keyof Sdk];
type CommandOf<Sdk, Name extends string> =
  Sdk extends Record<`${Name}Command`, new (input: never) => Command<infer Input, infer Output>>
    ? { input: Input; output: Output }
    : never;
type CommandClasses = Record<string, new (input: unknown) => Command<object, MetadataBearer>>;

/** Sends one request, as in `s3(aws, 'DeleteBucket', { Bucket })`. */
type Send<Sdk> = <Name extends Operation<Sdk>>(
  aws: Pick<Calls, 'send'>,
  operation: Name,
  input: CommandOf<Sdk, Name>['input'],
) => Promise<CommandOf<Sdk, Name>['output']>;

/**
 * For a service that few clusters use, so that its SDK takes up memory only from the first call on. `load` imports a
 * module that exports the `service` and the SDK commands that may be sent to it.
 */
export function lazyService<Sdk extends { service: Service }>(load: () => Promise<Sdk>): Send<Sdk> {
  return async (aws, operation, input) => {
    const sdk = await load();
    const SdkCommand = (sdk as unknown as CommandClasses)[`${operation}Command`] as CommandClasses[string];
    return aws.send(sdk.service, new SdkCommand(input));
  };
}
