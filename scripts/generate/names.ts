// The generated manifests must agree on these with config/kustomize/webhook/service.yaml.
export const webhookService = { name: 'capa-webhook-service', namespace: 'capa-system' };
export const caInjection = { 'cert-manager.io/inject-ca-from': 'capa-system/capa-serving-cert' };
