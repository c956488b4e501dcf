import type { Comparison, Figure, Outcome, Shortfall } from './results.ts';
import { headings, type Target } from './targets.ts';

/** A figure, or why there is none. */
export type Cell = number | Shortfall;

export interface Row {
  title: string;
  figure: Figure;
  own: Cell;
  peer?: Cell;
  /** The peer's figure over Capstan's, so above 1 Capstan does better. */
  ratio?: number;
  target?: Target;
  /** Absent without a target, or without the peer's figure that it needs. */
  met?: boolean;
}

export function cell(outcome: Outcome | undefined, figure: Figure): Cell {
  if (outcome?.status === 'ok') return outcome.figures[figure] ?? 'not applicable';
  return outcome?.status ?? 'not run';
}

function meets(target: Target, own: Cell, peer: Cell | undefined): boolean | undefined {
  if (typeof own !== 'number') return own === 'not run' ? undefined : false;
  if ('atMost' in target) return own <= target.atMost;
  return typeof peer === 'number' ? peer >= own * target.gain : undefined;
}

export function compare({ own: ours, peer: theirs }: Comparison): Row[] {
  return headings(ours.profile)
    .filter(({ workload }) => ours.workloads[workload] ?? theirs?.workloads[workload])
    .flatMap(({ workload, title, figures }) =>
      (Object.keys(figures) as Figure[]).map((figure) => {
        const own = cell(ours.workloads[workload], figure);
        const peer = theirs && cell(theirs.workloads[workload], figure);
        const ratio = typeof own === 'number' && typeof peer === 'number' && own > 0 ? peer / own : undefined;
        const target = figures[figure] ?? undefined;
        return { title, figure, own, peer, ratio, target, met: target && meets(target, own, peer) };
      }),
    );
}
