import type { MetricOptions, Metrics } from './metrics.ts';
import type { WorkItem, WorkQueue } from './queue.ts';
import { secondsSince } from './time.ts';

export type PassResult = 'success' | 'error' | 'requeue_after';

export interface ControllerMetrics {
  added(): void;
  retried(): void;
  /** Records the start of a pass, and returns what records its end. */
  started(item: WorkItem): (result: PassResult, isFault: boolean) => void;
}

interface Observed {
  name: string;
  concurrency: number;
  queue: WorkQueue;
  busyWorkers: () => number;
}

const buckets = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];

/** One controller's share of controller-runtime's metrics, so that existing dashboards and alerts keep working. */
export function controllerMetrics(
  metrics: Metrics,
  { name, concurrency, queue, busyWorkers }: Observed,
): ControllerMetrics {
  const own = { controller: name };
  const queued = { name, controller: name };
  const ofController = describer('controller_runtime_', ['controller']);
  const ofQueue = describer('workqueue_', ['name', 'controller']);

  const passes = metrics.counter(ofController('reconcile_total', 'Passes, by result.', 'result'));
  const errors = metrics.counter(ofController('reconcile_errors_total', 'Passes that failed.'));
  const faults = metrics.counter(ofController('reconcile_panics_total', 'Passes that hit a fault in the code.'));
  const passTime = metrics.histogram({ ...ofController('reconcile_time_seconds', 'Length of a pass.'), buckets });
  const workers = metrics.gauge(ofController('active_workers', 'Workers in use.'));
  metrics.gauge(ofController('max_concurrent_reconciles', 'Workers available.')).set(own, concurrency);
  const depth = metrics.gauge(ofQueue('depth', 'Keys that are due and wait for a worker.', 'priority'));
  const adds = metrics.counter(ofQueue('adds_total', 'Keys added.'));
  const retries = metrics.counter(ofQueue('retries_total', 'Keys put back for later.'));
  const waitTime = metrics.histogram({ ...ofQueue('queue_duration_seconds', 'Wait for a worker.'), buckets });
  const workTime = metrics.histogram({ ...ofQueue('work_duration_seconds', 'Length of a pass.'), buckets });
  const unfinished = metrics.gauge(ofQueue('unfinished_work_seconds', 'Total age of the running passes.'));
  const longest = metrics.gauge(ofQueue('longest_running_processor_seconds', 'Age of the oldest running pass.'));

  // Series that exist from the start let rate() see the first event.
  for (const result of ['success', 'error', 'requeue', 'requeue_after']) passes.inc({ ...own, result }, 0);
  for (const counter of [errors, faults]) counter.inc(own, 0);
  for (const counter of [adds, retries]) counter.inc(queued, 0);

  const running = new Map<string, number>();
  metrics.onScrape(() => {
    const ages = [...running.values()].map(secondsSince);
    workers.set(own, busyWorkers());
    depth.set({ ...queued, priority: '0' }, queue.depth.urgent);
    depth.set({ ...queued, priority: '-100' }, queue.depth.background);
    unfinished.set(
      queued,
      ages.reduce((sum, age) => sum + age, 0),
    );
    longest.set(queued, ages[0] ?? 0);
  });

  return {
    added: () => adds.inc(queued),
    retried: () => retries.inc(queued),
    started({ key, dueAt }) {
      const start = performance.now();
      running.set(key, start);
      waitTime.observe(queued, Math.max(0, secondsSince(dueAt)));
      return (result, isFault) => {
        running.delete(key);
        passes.inc({ ...own, result });
        if (result === 'error') errors.inc(own);
        if (isFault) faults.inc(own);
        passTime.observe(own, secondsSince(start));
        workTime.observe(queued, secondsSince(start));
      };
    },
  };
}

function describer(
  prefix: string,
  labels: string[],
): (name: string, help: string, ...more: string[]) => MetricOptions<string> {
  return (name, help, ...more) => ({ name: prefix + name, help, labelNames: [...labels, ...more] });
}
