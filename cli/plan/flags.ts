import type { Gates } from '../manager/gates.ts';

export interface PlanFlags {
  filename?: string[];
  kubeconfig?: string;
  namespace?: string;
  cluster?: string;
  standalone?: boolean;
  managerNamespace: string;
  featureGates?: Gates;
  serviceEndpoints?: string;
  principal?: string;
  output: string;
}
