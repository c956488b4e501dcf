import { isDeepStrictEqual } from 'node:util';
import type { FeatureGates } from '../../api/gates.ts';
import { excessOf } from '../../api/sizes.ts';
import { Field, type FieldError } from './field.ts';
import type { Admitted, KindRules } from './kind-rules.ts';
import { isClone, wasStoredBefore } from './origin.ts';

const topologyDryRunAnnotation = 'topology.cluster.x-k8s.io/dry-run';

export interface Submission {
  object: Admitted;
  previous?: Admitted;
  dryRun?: boolean;
  isOwnWrite?: boolean;
  gates: Partial<FeatureGates>;
}

export function withDefaults(rules: KindRules, object: Admitted, previous?: Admitted): Admitted {
  // Too costly to copy, and about to be refused.
  if (excessOf(object.spec)) return object;
  // Managed fields can outweigh the rest of the object, and no default touches them.
  const { metadata, spec } = object;
  const copy = { ...object, metadata: { ...metadata }, spec: structuredClone(spec ?? {}) };
  rules.setDefaults?.(copy, previous);
  return copy;
}

/** Everything that is wrong with a create or an update. */
export function judge(rules: KindRules, submission: Submission): FieldError[] {
  const { object, previous } = submission;
  const excess = excessOf(object.spec);
  // An oversized spec is refused even if the object looks restored, since anyone can make it look so. An update that
  // leaves the spec alone passes, so that a stored object can still lose its finalizer.
  if (excess) return isDeepStrictEqual(object.spec, previous?.spec) ? [] : [{ ...excess, reason: 'FieldValueInvalid' }];
  if (!previous) return judgeCreate(rules, submission);
  // Both sides get today's defaults, so that a default added since the object was stored is no change.
  return judgeUpdate(rules, {
    ...submission,
    object: withDefaults(rules, object, previous),
    previous: withDefaults(rules, previous),
  });
}

function judgeCreate(rules: KindRules, submission: Submission): FieldError[] {
  const { object } = submission;
  const stored = wasStoredBefore(object) || rules.isProvisioned?.(object) === true;
  const problems = collect(submission, !stored, (field) => rules.check(field));
  return stored || isClone(rules, object) ? problems.map((problem) => ({ ...problem, reason: 'Warning' })) : problems;
}

function judgeUpdate(rules: KindRules, submission: Submission & { previous: Admitted }): FieldError[] {
  const check = (field: Field<Admitted>): void => rules.check(field);
  const now = collect(submission, false, check);
  const mayHaveOldProblems = now.length > 0 && !excessOf(submission.previous.spec);
  const before = mayHaveOldProblems
    ? collect({ object: submission.previous, gates: submission.gates }, false, check)
    : [];
  const changes = isTopologyDryRun(rules, submission)
    ? []
    : collect(submission, false, (field) => rules.checkChange?.(field));
  return [...changes, ...subtract(now, before)];
}

function collect(submission: Submission, fresh: boolean, run: (object: Field<Admitted>) => void): FieldError[] {
  const { object, previous, gates, isOwnWrite } = submission;
  const problems: FieldError[] = [];
  run(new Field('', object, previous, { gates, fresh, patchable: false, isOwnWrite, problems }));
  return problems;
}

/**
 * The problems that the update adds. List indexes are ignored, so an old problem does not look new when its item moves.
 */
function subtract(now: FieldError[], before: FieldError[]): FieldError[] {
  const identify = ({ path, message, value }: FieldError): string =>
    JSON.stringify([path.replaceAll(/\[\d+]/g, '[]'), message, value]);
  const known = new Map<string, number>();
  for (const key of before.map(identify)) known.set(key, (known.get(key) ?? 0) + 1);
  return now.filter((problem) => {
    const key = identify(problem);
    const count = known.get(key) ?? 0;
    known.set(key, count - 1);
    return count <= 0;
  });
}

/** Cluster API tries a change out on a template to learn whether it has to make a new one. */
function isTopologyDryRun(rules: KindRules, { object, dryRun }: Submission): boolean {
  const marked = object.metadata.annotations?.[topologyDryRunAnnotation] !== undefined;
  return dryRun === true && marked && rules.resource.kind.endsWith('Template');
}
