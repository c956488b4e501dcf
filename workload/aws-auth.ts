// The aws-auth ConfigMap, which maps IAM principals to Kubernetes users. EKS, eksctl and people edit it too.
import { createHash } from 'node:crypto';
import { isSeq, parseDocument, YAMLSeq } from 'yaml';

export const awsAuth = { namespace: 'kube-system', name: 'aws-auth' };

export interface Mapping {
  rolearn?: string;
  userarn?: string;
  username?: string;
  groups?: string[];
}

export interface WantedMappings {
  /** These are added, but never removed: nodes that others launch may have come to use the same role. */
  nodeRoleArns: string[];
  mappings: Mapping[];
  /** The ids of the mappings that were ours before. */
  earlier: string[];
  /** CAPA left the old entry behind whenever a mapping was edited, so removing one has to take those along. */
  mayHaveStaleCopies: boolean;
}

export interface AwsAuthPlan {
  /** The keys whose text has to change. */
  data: Record<string, string>;
  /** The ids of the mappings that are ours, including those still to be removed. */
  ours: string[];
}

const nodeUser = 'system:node:';
const hash = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 8);
const isNode = ({ username }: Mapping): boolean => String(username).startsWith(nodeUser);
const principalOf = ({ rolearn, userarn }: Mapping): string => hash(rolearn ?? userarn ?? '');

/** Starts with the principal's own hash. The order of groups does not count. */
function idOf(mapping: Mapping): string {
  return `${principalOf(mapping)}.${hash([mapping.username, [mapping.groups ?? []].flat().sort()])}`;
}

function nodeMapping(rolearn: string): Mapping {
  return { rolearn, username: `${nodeUser}{{EC2PrivateDNSName}}`, groups: ['system:bootstrappers', 'system:nodes'] };
}

/** Entries that are not ours keep their place and their comments. Throws if a list cannot be read. */
export function planAwsAuth(data: Record<string, string>, wanted: WantedMappings): AwsAuthPlan {
  const wantedIds = wanted.mappings.map(idOf);
  const dropped = wanted.earlier.filter((id) => !wantedIds.includes(id));
  const isStaleCopy = (entry: Mapping): boolean =>
    wanted.mayHaveStaleCopies && !isNode(entry) && dropped.some((id) => id.startsWith(principalOf(entry)));
  const goes = (entry: Mapping): boolean =>
    !wantedIds.includes(idOf(entry)) &&
    !(isNode(entry) && wanted.nodeRoleArns.includes(entry.rolearn ?? '')) &&
    (dropped.includes(idOf(entry)) || isStaleCopy(entry));

  const changed: Record<string, string> = {};
  for (const [key, field] of [
    ['mapRoles', 'rolearn'],
    ['mapUsers', 'userarn'],
  ] as const) {
    const nodes = field === 'rolearn' ? wanted.nodeRoleArns : [];
    const text = editList(key, data[key] ?? '', goes, (entries) => [
      ...nodes.filter((arn) => !entries.some((entry) => entry.rolearn === arn && isNode(entry))).map(nodeMapping),
      ...wanted.mappings.filter((mapping) => mapping[field] && !entries.some((entry) => idOf(entry) === idOf(mapping))),
    ]);
    if (text !== undefined) changed[key] = text;
  }
  const isDone = Object.keys(changed).length === 0;
  return { data: changed, ours: [...new Set([...wantedIds, ...(isDone ? [] : dropped)])].sort() };
}

/** Undefined if there is nothing to remove or add. */
function editList(
  key: string,
  text: string,
  goes: (entry: Mapping) => boolean,
  missingFrom: (entries: Mapping[]) => Mapping[],
): string | undefined {
  const document = parseDocument<YAMLSeq, false>(text, { version: '1.1' });
  const content: unknown = document.errors.length === 0 ? (document.toJS() ?? []) : undefined;
  if (!Array.isArray(content)) throw new Error(`${key} in the ConfigMap aws-auth is not a YAML list; repair it`);
  const entries = content.map((entry) => (entry ?? {}) as Mapping);
  const missing = missingFrom(entries);
  if (missing.length === 0 && !entries.some(goes)) return undefined;

  const list = isSeq(document.contents) && entries.length > 0 ? document.contents : new YAMLSeq();
  const kept = list.items.filter((_, index) => !goes(entries[index] ?? {}));
  list.items = [...kept, ...missing.map((mapping) => document.createNode(mapping))];
  document.contents = list;
  return document.toString({ lineWidth: 0 });
}
