// What AWS shows of the owner of a pool's Auto Scaling group and launch template.
import { Aws } from '../account/aws.ts';
import type { Clues, Evidence, Sighting } from '../ownership/decision.ts';
import { groupsByName } from './groups.ts';
import type { PoolScope } from './scope.ts';
import { parseMetadata } from './version-metadata.ts';
import { bootstrapNamespace, findTemplate, findVersion } from './template-lookups.ts';

/**
 * The latest version names the Secret that its bootstrap data came from, and so the pool's namespace. The default
 * version is never pruned, and has version metadata unless CAPA wrote it.
 */
async function templateClues(aws: Aws, name: string): Promise<Clues> {
  const template = await findTemplate(aws, name);
  if (!template) return { namespaces: [] };
  const [latest, first] = await Promise.all(
    [template.latest, template.default].map((number) => findVersion(aws, template.id, number)),
  );
  return {
    namespaces: [bootstrapNamespace(latest?.instanceTags ?? {}) ?? []].flat(),
    capaDefaults: first && !parseMetadata(first.description),
  };
}

export async function templateSightings(aws: Aws, { name }: PoolScope): Promise<Sighting[]> {
  const template = await findTemplate(aws, name);
  const clues = (): Promise<Clues> => templateClues(aws, name);
  return template ? [{ what: `the launch template ${name}`, tags: template.Tags, named: false, clues }] : [];
}

/** `providerId` is the group's ARN in the pool's spec. */
export async function poolEvidence(aws: Aws, scope: PoolScope, providerId: string | undefined): Promise<Evidence> {
  const { name } = scope;
  const [groups, templates] = await Promise.all([aws.read(groupsByName, name), templateSightings(aws, scope)]);
  const sightings = groups.map(({ Tags, AutoScalingGroupARN }) => ({
    what: `the Auto Scaling group ${name}`,
    tags: Tags,
    named: AutoScalingGroupARN === providerId,
    clues: () => templateClues(aws, name),
  }));
  return { sightings: [...sightings, ...templates] };
}
