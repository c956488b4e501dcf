import { createInterface } from 'node:readline/promises';
import { progress } from './output.ts';

async function ask(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} Type yes to go on: `).catch(() => '');
  terminal.close();
  return answer.trim() === 'yes';
}

interface Proposal {
  /** What would be done. */
  text: string;
  question: string;
  /** Works out `text` again after the user has answered. The answer counts only if nothing has changed meanwhile. */
  textNow(): Promise<string>;
}

/** Without `--yes` and without a terminal to ask on, the answer is no. */
export async function isConfirmed({ yes }: { yes?: boolean }, proposal: Proposal): Promise<boolean> {
  if (!yes && !process.stdin.isTTY) return false;
  progress(`${proposal.text}\n`);
  if (yes) return true;
  if (!(await ask(proposal.question))) return false;
  if ((await proposal.textNow()) === proposal.text) return true;
  throw new Error('the objects or their resources have changed meanwhile, so nothing was done; run the command again');
}

export const unconfirmed = 'Nothing was changed. To go on, confirm at the prompt or pass --yes.';
