// Sends a request through both webhooks, in the order that the API server does, without a server.
import jsonPatch from 'fast-json-patch';
import { defaultFeatureGates } from '../../api/gates.ts';
import { hooks, webhookRoutes } from '../../webhooks/index.ts';

const allGates = { ...defaultFeatureGates, BootstrapFormatIgnition: true, EKSEnableIAM: true, EKSAllowAddRoles: true };

export function objectOf(kind, spec, metadata = {}) {
  const name = kind === 'AWSClusterControllerIdentity' ? 'default' : 'demo';
  return {
    kind,
    metadata: { name, namespace: 'team', ...metadata },
    spec: kind.endsWith('Template') ? { template: { spec } } : spec,
  };
}

export function review(submitted, oldObject = null, { gates = allGates, dryRun = false, fieldManager } = {}) {
  const routes = webhookRoutes({ gates });
  const operation = !submitted ? 'DELETE' : oldObject ? 'UPDATE' : 'CREATE';
  let object = JSON.parse(JSON.stringify(submitted));
  let response = { allowed: true };
  for (const hook of hooks) {
    if (hook.kind !== (submitted ?? oldObject).kind || !hook.operations.includes(operation)) continue;
    const body = JSON.stringify({
      request: { uid: 'u', operation, object, oldObject, dryRun, options: { fieldManager } },
    });
    ({ response } = routes.get(hook.path)(JSON.parse(body)));
    if (response.patch) {
      const patch = JSON.parse(Buffer.from(response.patch, 'base64').toString());
      object = jsonPatch.applyPatch(object, patch, true).newDocument;
    }
  }
  const relative = (path) => path.replace(/^spec\.(template\.spec\.)?/, '');
  return {
    ...response,
    object,
    errors: (response.status?.details?.causes ?? []).map(({ field }) => relative(field)),
    warned: (response.warnings ?? []).map((warning) => relative(warning.split(': ')[0])),
  };
}

/** The fields refused when an object with this spec is created. */
export const refused = (kind, spec, metadata) => review(objectOf(kind, spec, metadata)).errors;

/** The fields refused when the spec of a stored object changes from `before` to `after`. */
export const refusedChange = (kind, before, after) => review(objectOf(kind, after), objectOf(kind, before)).errors;

export const manyTags = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`k${index}`, 'v']));
