import { removeAll } from '../../cloud/inventory/removal.ts';
import { messageOf } from '../../runtime/errors.ts';
import { isConfirmed, unconfirmed } from '../shared/confirm.ts';
import { listingsByStage } from '../shared/declarations.ts';
import { exitCodes } from '../shared/options.ts';
import { count, progress, type Result } from '../shared/output.ts';
import type { Orphan } from './find.ts';
import type { OrphansFlags } from './flags.ts';
import { toData, toText } from './report.ts';
import { type Findings, search } from './search.ts';
import { refusals, select, unplaced } from './selection.ts';

async function searchSelected(flags: OrphansFlags): Promise<Findings> {
  const found = await search(flags);
  const doubtful = unplaced(found.orphans, flags).length;
  const message = `left out ${count(doubtful, 'orphan')} of this name whose tags show no namespace; --cluster ${flags.cluster?.name} includes them`;
  return { ...found, orphans: select(found.orphans, flags), gaps: [...found.gaps, ...(doubtful ? [{ message }] : [])] };
}

function exitCodeOf({ gaps, orphans }: Findings): number {
  return gaps.length > 0 ? exitCodes.attention : orphans.length > 0 ? exitCodes.found : exitCodes.ok;
}

async function remove(chosen: Orphan[], flags: OrphansFlags): Promise<{ deleted: string[]; problems: string[] }> {
  const deleted: string[] = [];
  const said = new Set<string>();
  try {
    await removeAll(chosen, listingsByStage, {
      deadline: Date.now() + flags.timeout,
      onGone({ kind, id }) {
        deleted.push(id);
        progress(`deleted ${kind} ${id}`);
      },
      onWait(message) {
        if (!said.has(message)) progress(message);
        said.add(message);
      },
    });
    return { deleted, problems: [] };
  } catch (error) {
    return { deleted, problems: [`${messageOf(error)}; once that is put right, run the command again`] };
  }
}

async function deleteOrphans(found: Findings, flags: OrphansFlags): Promise<Result> {
  const chosen = found.orphans.filter(({ kept }) => !kept);
  const result = (lines: string[], exitCode: number, deleted: string[] = [], problems: string[] = []): Result => ({
    text: lines.join('\n'),
    data: { ...toData(found), deleted, problems },
    exitCode,
  });
  const text = toText(found);
  const refused = refusals(chosen, found, flags).map((why) => `Nothing was deleted: ${why}.`);
  if (refused.length > 0) return result([text, ...refused], exitCodes.attention, [], refused);
  if (chosen.length === 0) return result([text, 'There is nothing that may be deleted.'], exitCodeOf(found));

  const question = `Delete ${count(chosen.length, 'resource')} for good?`;
  const textNow = async (): Promise<string> => toText(await searchSelected(flags));
  if (!(await isConfirmed(flags, { text, question, textNow }))) return result([text, unconfirmed], exitCodeOf(found));

  const { deleted, problems } = await remove(chosen, flags);
  const left = { ...found, orphans: found.orphans.filter(({ id }) => !deleted.includes(id)) };
  const summary = `Deleted ${deleted.length} of ${count(found.orphans.length, 'orphan')}.`;
  return result(
    [...problems, summary],
    problems.length > 0 ? exitCodes.attention : exitCodeOf(left),
    deleted,
    problems,
  );
}

export async function runOrphans(flags: OrphansFlags): Promise<Result> {
  if (flags.delete && !flags.cluster) throw new Error('--delete needs --cluster <namespace>/<name>');
  const found = await searchSelected(flags);
  if (flags.delete) return deleteOrphans(found, flags);
  return { text: toText(found), data: toData(found), exitCode: exitCodeOf(found) };
}
