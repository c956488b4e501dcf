import { entry, type Note, note } from '../journal/entry.ts';
import type { PoolScope } from './scope.ts';
import { formatStamp, parseStamp, type Stamp } from './stamp.ts';

/** The latest version that we have seen. It saves reading it again, and is the only home of the stamp of CAPA's. */
export interface TemplateNote {
  number: number;
  inherited: boolean;
  stamp: Stamp;
}

const templateEntry = entry<TemplateNote & { templateId: string }>('template', {
  encode: ({ templateId, number, inherited, stamp }) =>
    `${templateId} ${number} ${inherited ? 'capa' : 'own'} ${formatStamp(stamp)}`,
  decode(stored) {
    const [templateId = '', number, author, ...rest] = stored.split(' ');
    const stamp = parseStamp(rest.join(' '));
    return stamp && { templateId, number: Number(number), inherited: author === 'capa', stamp };
  },
});
/** Stands in the note for the id of a template that has just been created. */
export const newTemplate = 'new';

export function readTemplateNote({ journal }: PoolScope, templateId: string): TemplateNote | undefined {
  const noted = journal.get(templateEntry);
  return noted?.templateId === templateId || noted?.templateId === newTemplate ? noted : undefined;
}

export function notedTemplateId({ journal }: PoolScope): string | undefined {
  return journal.get(templateEntry)?.templateId;
}

export function templateNote(templateId: string, version: TemplateNote): Note[] {
  return [note(templateEntry, { ...version, templateId })];
}
