import type { Caller } from '../account/caller.ts';
import { endStates, stateChange } from './rule.ts';

export interface InstanceEvent {
  instanceId: string;
  state: string;
}

export interface Message {
  /** Absent if the message is about anything else. */
  event: InstanceEvent | undefined;
  acknowledge(): Promise<unknown>;
}

function parseEvent(body: string): InstanceEvent | undefined {
  try {
    const event = JSON.parse(body) as { source?: string; 'detail-type'?: string; detail: Record<string, unknown> };
    const { 'instance-id': instanceId, state } = event.detail;
    if (event.source !== 'aws.ec2' || event['detail-type'] !== stateChange) return undefined;
    return typeof instanceId === 'string' && typeof state === 'string' && endStates.includes(state)
      ? { instanceId, state }
      : undefined;
  } catch {
    return undefined;
  }
}

/** Waits up to 20 s for messages. One that is not acknowledged comes again. */
export async function receiveMessages(caller: Caller, QueueUrl: string, controller: string): Promise<Message[]> {
  const { service, ReceiveMessageCommand, DeleteMessageCommand } = await import('./sqs-sdk.ts');
  const command = new ReceiveMessageCommand({ QueueUrl, WaitTimeSeconds: 20, MaxNumberOfMessages: 10 });
  const { Messages = [] } = await caller.send(service, command, { controller });
  return Messages.map(({ Body = '', ReceiptHandle }) => ({
    event: parseEvent(Body),
    acknowledge: () => caller.send(service, new DeleteMessageCommand({ QueueUrl, ReceiptHandle }), { controller }),
  }));
}
