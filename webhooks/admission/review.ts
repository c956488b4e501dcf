// The AdmissionReview protocol, version admission.k8s.io/v1.
import jsonPatch from 'fast-json-patch';
import { deletionProtectionAnnotation } from '../../api/annotations.ts';
import type { FeatureGates } from '../../api/gates.ts';
import { fieldManager } from '../../runtime/client.ts';
import { isDeletionProtected } from '../rules/annotations.ts';
import type { FieldError } from './field.ts';
import { judge, withDefaults } from './judge.ts';
import { withDroppedKept } from './keep.ts';
import type { Admitted, KindRules } from './kind-rules.ts';

interface AdmissionRequest {
  uid: string;
  operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  object?: Admitted | null;
  oldObject?: Admitted | null;
  dryRun?: boolean;
  options?: { fieldManager?: string } | null;
}

interface Verdict {
  allowed: boolean;
  status?: { status: 'Failure'; code: number; reason: string; message: string; details?: object };
  warnings?: string[];
  patchType?: 'JSONPatch';
  patch?: string;
}

const maxCauses = 100;
const maxWarnings = 20;
const maxKeptPaths = 8;
const maxValueLength = 100;
const labels = {
  FieldValueInvalid: 'Invalid value',
  FieldValueRequired: 'Required value',
  FieldValueForbidden: 'Forbidden',
  FieldValueDuplicate: 'Duplicate value',
};

export function answerReview(body: unknown, decide: (request: AdmissionRequest) => Verdict): unknown {
  const request = (body as { request?: AdmissionRequest } | null)?.request;
  const response =
    typeof request?.uid === 'string' && (request.object ?? request.oldObject)?.metadata
      ? { uid: request.uid, ...decide(request) }
      : { uid: request?.uid ?? '', ...refusal(400, 'BadRequest', 'expected an AdmissionReview with an object') };
  return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response };
}

export function mutate(rules: KindRules, { object, oldObject, options }: AdmissionRequest): Verdict {
  if (!object || !rules.setDefaults) return { allowed: true };
  let defaulted: Admitted;
  let result: Admitted;
  try {
    defaulted = withDefaults(rules, object, oldObject ?? undefined);
    // Nothing is put back into Capstan's own updates: what it drops, such as an empty pool's providerIDList, must go.
    const isOwnWrite = options?.fieldManager === fieldManager;
    result = oldObject && !isOwnWrite ? withDroppedKept(rules, defaulted, oldObject) : defaulted;
  } catch (error) {
    // Defaulting comes before the schema check, which has the better message for a field of the wrong type.
    if (error instanceof TypeError) return { allowed: true };
    throw error;
  }
  const patch = jsonPatch.compare(object, result);
  if (patch.length === 0) return { allowed: true };
  const encoded = Buffer.from(JSON.stringify(patch)).toString('base64');
  return { allowed: true, patchType: 'JSONPatch', patch: encoded, warnings: warningsOfKept(defaulted, result) };
}

function warningsOfKept(submitted: Admitted, result: Admitted): string[] {
  const paths = jsonPatch
    .compare(submitted, result)
    .map(({ path }) => jsonPatch.unescapePathComponent(path.slice(1).replaceAll('/', '.')));
  if (paths.length === 0) return [];
  const listed = [...paths.slice(0, maxKeptPaths), ...(paths.length > maxKeptPaths ? ['...'] : [])].join(', ');
  return [`kept as stored, since they tie the object to its AWS resources: ${listed}`];
}

export function validate(rules: KindRules, request: AdmissionRequest, gates: Partial<FeatureGates>): Verdict {
  const { object, dryRun, options } = request;
  const previous = request.oldObject ?? undefined;
  if (!object) return previous ? validateDelete(rules, previous) : { allowed: true };
  const problems = judge(rules, {
    object,
    previous,
    dryRun,
    gates,
    isOwnWrite: options?.fieldManager === fieldManager,
  });
  const errors = problems.filter(({ reason }) => reason !== 'Warning');
  const warnings = problems
    .filter(({ reason }) => reason === 'Warning')
    .slice(0, maxWarnings)
    .map((problem) => `${problem.path}: ${describe(problem)}`);
  return { ...(errors.length > 0 ? invalid(rules, object, errors) : { allowed: true }), warnings };
}

function validateDelete({ protectable, resource }: KindRules, { metadata }: Admitted): Verdict {
  if (!protectable || !isDeletionProtected(metadata)) return { allowed: true };
  const cure = `remove the annotation ${deletionProtectionAnnotation} first`;
  return refusal(403, 'Forbidden', `${resource.kind} "${metadata.name}" is protected from deletion: ${cure}`);
}

function invalid(
  { resource: { group, kind } }: KindRules,
  { metadata: { name } }: Admitted,
  errors: FieldError[],
): Verdict {
  const causes = errors
    .slice(0, maxCauses)
    .map((error) => ({ reason: error.reason, field: error.path, message: describe(error) }));
  if (errors.length > maxCauses) {
    causes.push({ reason: 'FieldValueInvalid', field: 'spec', message: `${errors.length - maxCauses} more errors` });
  }
  const list = causes.map(({ field, message }) => `${field}: ${message}`).join(', ');
  const message = `${kind}.${group} "${name}" is invalid: ${causes.length > 1 ? `[${list}]` : list}`;
  return refusal(422, 'Invalid', message, { group, kind, name, causes });
}

function refusal(code: number, reason: string, message: string, details?: object): Verdict {
  return { allowed: false, status: { status: 'Failure', code, reason, message, details } };
}

/** Worded as the API server words its own field errors. */
function describe({ reason, value, message }: FieldError): string {
  if (reason === 'Warning') return message;
  const showsValue = value !== undefined && (reason === 'FieldValueInvalid' || reason === 'FieldValueDuplicate');
  if (!showsValue) return `${labels[reason]}: ${message}`;
  const shown =
    typeof value === 'string' && value.length > maxValueLength ? `${value.slice(0, maxValueLength)}...` : value;
  return `${labels[reason]}: ${JSON.stringify(shown)}: ${message}`;
}
