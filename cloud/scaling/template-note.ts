import type { Plan } from '../engine/resource.ts';
import type { PoolScope } from './scope.ts';
import { formatStamp, parseStamp, type Stamp } from './stamp.ts';

/** The latest version that we have seen. It saves reading it again, and is the only home of the stamp of CAPA's. */
export interface TemplateNote {
  number: number;
  inherited: boolean;
  stamp: Stamp;
}

const key = 'template';
/** Stands in the note for the id of a template that has just been created. */
export const newTemplate = 'new';

export function readTemplateNote({ notes }: PoolScope, templateId: string): TemplateNote | undefined {
  const [notedId, number, author, ...rest] = notes.get(key)?.split(' ') ?? [];
  const stamp = parseStamp(rest.join(' '));
  if (!stamp || (notedId !== templateId && notedId !== newTemplate)) return undefined;
  return { number: Number(number), inherited: author === 'capa', stamp };
}

export function templateNote(templateId: string, { number, inherited, stamp }: TemplateNote): Plan['notes'] {
  return { [key]: `${templateId} ${number} ${inherited ? 'capa' : 'own'} ${formatStamp(stamp)}` };
}
