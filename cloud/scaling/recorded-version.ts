import { entry, type Note, note } from '../journal/entry.ts';
import type { PoolScope } from './scope.ts';
import { formatMetadata, parseMetadata, type VersionMetadata } from './version-metadata.ts';

/** The latest version that we have seen, which saves reading it again. One that CAPA wrote has its metadata only here. */
export interface RecordedVersion {
  number: number;
  inherited: boolean;
  metadata: VersionMetadata;
}

/** The launch template's id, and its latest version that we have seen. */
const templateEntry = entry<RecordedVersion & { templateId: string }>('template', {
  encode: ({ templateId, number, inherited, metadata }) =>
    `${templateId} ${number} ${inherited ? 'capa' : 'own'} ${formatMetadata(metadata)}`,
  decode(stored) {
    const [templateId = '', number, author, ...rest] = stored.split(' ');
    const metadata = parseMetadata(rest.join(' '));
    return metadata && { templateId, number: Number(number), inherited: author === 'capa', metadata };
  },
});
/** Takes the place of the id in the journal entry until AWS shows a newly created template. */
export const newTemplate = 'new';

export function recordedVersion({ journal }: PoolScope, templateId: string): RecordedVersion | undefined {
  const recorded = journal.get(templateEntry);
  return recorded?.templateId === templateId || recorded?.templateId === newTemplate ? recorded : undefined;
}

export function recordedTemplateId({ journal }: PoolScope): string | undefined {
  return journal.get(templateEntry)?.templateId;
}

export function recordVersion(templateId: string, version: RecordedVersion): Note[] {
  return [note(templateEntry, { ...version, templateId })];
}
