import type { CallFilter } from '../../../sandbox/gateway/calls.ts';
import type { Fault } from '../../../sandbox/gateway/faults.ts';
import { type Settings, untilFinished } from '../../../sandbox/gateway/settings.ts';
import { eventually } from '../../../sandbox/wait.ts';
import type { AwsStep } from './aws-log.ts';
import { Site } from './site.ts';

/** A site in which the recorded manager is led to a moment. */
export class Recording extends Site {
  readonly steps: AwsStep[] = [];
  readonly faults: Fault[] = [];
  foreign: string[] = [];

  /** All that the account holds now is the user's, and has to outlast the cluster. */
  async markForeign(): Promise<void> {
    this.foreign = (await this.resources()).map(({ id }) => id);
  }

  /** From now on these waits of AWS do not end. */
  hold(...waits: (keyof Settings)[]): void {
    for (const hold of waits) {
      this.steps.push({ hold });
      this.aws.configure({ [hold]: untilFinished });
    }
  }

  /** Resolves once such a call has taken effect. The manager never hears of it. */
  async unanswered(action: CallFilter['action'], when?: CallFilter['when']): Promise<void> {
    let tookEffect = false;
    this.faults.push(this.aws.afterEffect({ action, when }, () => new Promise(() => (tookEffect = true))));
    await eventually(() => tookEffect);
  }

  /** Resolves once such a call has been sent. None of them has an effect or a reply. */
  async unheard(action: CallFilter['action'], when?: CallFilter['when']): Promise<void> {
    const fault = this.aws.hang({ action, when });
    this.faults.push(fault);
    await eventually(() => fault.hits > 0);
  }
}
