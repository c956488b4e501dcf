export interface OrphansFlags {
  kubeconfig?: string[];
  region?: string[];
  cluster?: { namespace?: string; name: string };
  ownerId?: string[];
  delete?: boolean;
  yes?: boolean;
  /** In milliseconds. */
  timeout: number;
  managerNamespace: string;
  serviceEndpoints?: string;
  output: string;
}
