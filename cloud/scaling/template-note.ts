import { entry, type Note, note } from '../journal/entry.ts';
import type { PoolScope } from './scope.ts';
import { formatMetadata, parseMetadata, type VersionMetadata } from './version-metadata.ts';

/** The latest version that we have seen, which saves reading it again. One that CAPA wrote has its metadata only here. */
export interface TemplateNote {
  number: number;
  inherited: boolean;
  metadata: VersionMetadata;
}

const templateEntry = entry<TemplateNote & { templateId: string }>('template', {
  encode: ({ templateId, number, inherited, metadata }) =>
    `${templateId} ${number} ${inherited ? 'capa' : 'own'} ${formatMetadata(metadata)}`,
  decode(stored) {
    const [templateId = '', number, author, ...rest] = stored.split(' ');
    const metadata = parseMetadata(rest.join(' '));
    return metadata && { templateId, number: Number(number), inherited: author === 'capa', metadata };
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
