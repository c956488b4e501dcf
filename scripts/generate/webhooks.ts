import { deletionGuards, type Hook, hooks } from '../../webhooks/index.ts';
import { caInjection, webhookService } from './names.ts';

function configuration(type: Hook['type'], kind: string): object {
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind,
    metadata: { name: `capa-${type}-webhook-configuration`, annotations: caInjection },
    webhooks: [...hooks, ...deletionGuards]
      .filter((hook) => hook.type === type)
      .map(({ name, path, group, version, plural, operations, condition }) => ({
        name,
        admissionReviewVersions: ['v1'],
        clientConfig: { service: { ...webhookService, path } },
        rules: [{ apiGroups: [group], apiVersions: [version], resources: [plural], operations }],
        ...(condition && { matchConditions: [{ name: 'applies', expression: condition }] }),
        // Requests in v1beta3 are converted, and then judged by the same hook.
        matchPolicy: 'Equivalent',
        failurePolicy: 'Fail',
        sideEffects: 'None',
      })),
  };
}

export const webhookConfigurations = [
  configuration('mutating', 'MutatingWebhookConfiguration'),
  configuration('validating', 'ValidatingWebhookConfiguration'),
];
