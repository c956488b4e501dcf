import { isUtf8 } from 'node:buffer';
import type { BootstrapFile, BootstrapUser, CloudConfigSpec, SecretSource } from '../../api/bootstrap.ts';
import { nodeYaml } from './yaml.ts';

export type SecretValue = (source: SecretSource) => Promise<Buffer>;

/** The same spec with all that it takes from Secrets written in. */
export async function inlineSecrets<Spec extends CloudConfigSpec>(spec: Spec, read: SecretValue): Promise<Spec> {
  const file = async ({ contentFrom, ...rest }: BootstrapFile): Promise<BootstrapFile> =>
    contentFrom ? withContent(rest, await read(contentFrom)) : rest;
  const user = async ({ passwdFrom, ...rest }: BootstrapUser): Promise<BootstrapUser> =>
    passwdFrom ? { ...rest, passwd: (await read(passwdFrom)).toString().trim() } : rest;
  const [files, users] = await Promise.all([
    spec.files && Promise.all(spec.files.map(file)),
    spec.users && Promise.all(spec.users.map(user)),
  ]);
  return { ...spec, files, users };
}

function withContent(file: BootstrapFile, content: Buffer): BootstrapFile {
  if (isUtf8(content)) return { ...file, content: content.toString() };
  return {
    ...file,
    content: content.toString('base64'),
    encoding: file.encoding === 'gzip' ? 'gzip+base64' : 'base64',
  };
}

function fileEntry({ path, encoding, owner, permissions, append, content = '' }: BootstrapFile): object {
  // Cron, sudo and appended lines need the final newline, and manifests written for CAPA count on getting it.
  const ending = !encoding && content && !content.endsWith('\n') ? '\n' : '';
  return {
    path,
    encoding,
    owner: owner || undefined,
    permissions: permissions || undefined,
    append,
    content: content + ending,
  };
}

function userEntry(user: BootstrapUser): object {
  const { name, passwd, gecos, groups, inactive, shell, sudo } = user;
  return {
    ...{ name, passwd, gecos, groups, inactive, shell },
    homedir: user.homeDir,
    lock_passwd: user.lockPassword,
    primary_group: user.primaryGroup,
    // Written to sudoers as a rule, the string "false" would make the whole file invalid.
    sudo: sudo?.toLowerCase() === 'false' ? undefined : sudo,
    ssh_authorized_keys: user.sshAuthorizedKeys,
  };
}

function unlessEmpty<Item>(items: Item[] | undefined): Item[] | undefined {
  return items?.length ? items : undefined;
}

/** cloud-init's configuration, for a spec whose Secrets are inlined. */
export function cloudConfig({ files, users, ntp, diskSetup, mounts }: CloudConfigSpec, runcmd?: string[]): string {
  const partitions = unlessEmpty(diskSetup?.partitions)?.map(
    ({ device, tableType, layout, overwrite }) => [device, { table_type: tableType, layout, overwrite }] as const,
  );
  const sections = {
    write_files: unlessEmpty(files)?.map(fileEntry),
    runcmd,
    ntp,
    users: unlessEmpty(users)?.map(userEntry),
    disk_setup: partitions && Object.fromEntries(partitions),
    fs_setup: unlessEmpty(diskSetup?.filesystems)?.map(({ extraOpts, ...rest }) => ({
      ...rest,
      extra_opts: extraOpts,
    })),
    mounts: unlessEmpty(mounts),
  };
  return `#cloud-config\n${nodeYaml(sections)}`;
}
