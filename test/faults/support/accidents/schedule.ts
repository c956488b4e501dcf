import { pick, type Stage } from '../writes.ts';
import { followAdvice } from './advice.ts';
import { watched } from './objects.ts';
import type { Accident, Moment, Scene, Site } from './scene.ts';

export interface Planned {
  accident: Accident;
  stage: Stage;
  /** How many of the stage's AWS writes pass first. Infinity waits until the stage has settled. */
  after: number;
}

/** Makes each planned accident happen once, one at a time. */
export class Schedule {
  readonly happened: string[] = [];
  /** Rejects with the first error in an accident or in following a condition's advice. */
  readonly failure: Promise<never>;
  readonly #site: Site;
  readonly #pending: Set<Planned>;
  readonly #writes: Record<Stage, number> = { create: 0, edit: 0, delete: 0 };
  readonly #backups: Scene['backups'] = [];
  readonly #stop = new AbortController();
  #fail: (error: unknown) => void;
  #current: { repliesReleased: Promise<void>; over: Promise<void> } | undefined;

  constructor(site: Site, plan: Planned[]) {
    this.#site = site;
    this.#pending = new Set(plan);
    this.failure = new Promise((_, reject) => (this.#fail = reject));
    if (plan.length > 0) followAdvice(site.tenant, this.happened, this.#stop.signal).catch(this.#fail);
  }

  get missed(): string[] {
    return [...this.#pending].map(({ accident, stage, after }) => `${accident.name} after ${after} writes of ${stage}`);
  }

  stop(): void {
    this.#stop.abort();
  }

  /** Call it when an AWS write has taken effect, and send the reply once it resolves. */
  async afterWrite(stage: Stage, name: string): Promise<void> {
    if (this.#pending.size === 0 && !this.#current) return;
    const { tenant } = this.#site;
    const earlier = this.#writes[stage]++;
    if (!this.#current && stage !== 'delete') this.#backups.push({ stage, objects: watched(tenant) });
    await this.#current?.repliesReleased;
    for (const due of [...this.#pending].filter((each) => each.stage === stage && each.after <= earlier))
      if (this.#pending.has(due) && !this.#current) await this.#begin(due, stage, name).repliesReleased;
  }

  /** Call it when a stage has settled. `check` runs after each accident. */
  async afterStage(stage: Stage, check: () => Promise<void>): Promise<void> {
    // The stage's last writes can all pass during one accident. Those that fell due behind it happen now.
    const isDue = ({ after }: Planned) => after === Infinity || after < this.#writes[stage];
    for (const planned of [...this.#pending].filter((each) => each.stage === stage && isDue(each))) {
      await this.idle();
      await this.#begin(planned, 'settled', `the end of ${stage}`).over;
      await check();
    }
  }

  async idle(): Promise<void> {
    while (this.#current) await this.#current.over;
  }

  #begin(planned: Planned, moment: Moment, trigger: string) {
    const [site, { accident }] = [this.#site, planned];
    const { tenant } = site;
    const released = Promise.withResolvers<void>();
    const scene: Scene = {
      ...{ site, tenant, moment, backups: this.#backups },
      oneOf: (items, ...question) => items[pick(items.length, accident.name, moment, planned.after, question)],
      note: (detail) => this.happened.push(`  ${detail}`),
      releaseReplies: released.resolve,
    };
    this.#pending.delete(planned);
    const happen = async (): Promise<void> => {
      if ((await accident.isPossible?.(site)) === false) return void this.#pending.add(planned);
      this.happened.push(`${accident.name}, at ${trigger}`);
      await accident.happen(scene);
    };
    const end = (): void => {
      this.#current = undefined;
      released.resolve();
    };
    const over = tenant.user.inTurn(happen).then(end, this.#fail);
    return (this.#current = { repliesReleased: released.promise, over });
  }
}
