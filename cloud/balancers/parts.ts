import type { LoadBalancerStatus } from '../../api/load-balancer.ts';
import type { Report } from '../engine/report.ts';
import type { Resource } from '../engine/resource.ts';

/** What belongs to a load balancer of one type. */
export interface Parts {
  resources: Resource[];
  status(report: Report): LoadBalancerStatus;
}
