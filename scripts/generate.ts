// Writes the CRDs, the manager's ClusterRole, the webhook configurations and the reference pages.
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { generatedFiles, generatedFolders } from './generate/files.ts';

const root = dirname(import.meta.dirname);
const files = generatedFiles();

for (const folder of generatedFolders) await rm(join(root, folder), { recursive: true, force: true });
for (const [path, content] of files) {
  await mkdir(dirname(join(root, path)), { recursive: true });
  await writeFile(join(root, path), content);
}
