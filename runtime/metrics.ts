import { Counter, Gauge, Histogram, Registry, collectDefaultMetrics } from 'prom-client';

export interface MetricOptions<Label extends string> {
  name: string;
  help: string;
  labelNames?: readonly Label[];
}

/** The process's Prometheus metrics. Asking twice for a name gives the same metric. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #collectors: (() => void)[] = [];
  readonly contentType: string = this.#registry.contentType;

  counter<Label extends string>(options: MetricOptions<Label>): Counter<Label> {
    return this.#existing<Counter<Label>>(options) ?? new Counter({ ...options, registers: [this.#registry] });
  }

  gauge<Label extends string>(options: MetricOptions<Label>): Gauge<Label> {
    return this.#existing<Gauge<Label>>(options) ?? new Gauge({ ...options, registers: [this.#registry] });
  }

  histogram<Label extends string>(options: MetricOptions<Label> & { buckets?: number[] }): Histogram<Label> {
    return this.#existing<Histogram<Label>>(options) ?? new Histogram({ ...options, registers: [this.#registry] });
  }

  /** Runs before each scrape: for gauges that are cheaper to compute than to keep current. */
  onScrape(collect: () => void): void {
    this.#collectors.push(collect);
  }

  /** Adds the process_* and nodejs_* metrics. */
  addProcessMetrics(): void {
    // The default probes the event loop a hundred times a second, which is most of an idle manager's CPU.
    collectDefaultMetrics({ register: this.#registry, eventLoopMonitoringPrecision: 1000 });
  }

  render(): Promise<string> {
    for (const collect of this.#collectors) collect();
    return this.#registry.metrics();
  }

  #existing<M>({ name }: { name: string }): M | undefined {
    return this.#registry.getSingleMetric(name) as M | undefined;
  }
}
