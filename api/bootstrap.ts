// What EKSConfig and NodeadmConfig have in common.
import { z } from 'zod';
import { conditionFields, failureFields } from './conditions.ts';
import { flag, optional, required, strings, text, texts } from './fields.ts';

const secretSource = z.object({
  secret: required(
    z.object({
      name: required(z.string(), "The name of a Secret in the config's namespace."),
      key: required(z.string(), 'The key to read.'),
    }),
    'The Secret to read from.',
  ),
});
export type SecretSource = z.input<typeof secretSource>;

const file = z.object({
  path: required(z.string(), 'The full path of the file.'),
  owner: text('The user and group, such as root:root.'),
  permissions: text('The mode in octal, such as 0640.'),
  encoding: optional(z.enum(['base64', 'gzip', 'gzip+base64']), 'How the content is encoded. Unset means plain text.'),
  append: flag('Adds to the file if it exists.'),
  content: text('The content, unless contentFrom is set.'),
  contentFrom: optional(secretSource, 'Reads the content from a Secret.'),
});
export type BootstrapFile = z.input<typeof file>;

const user = z.object({
  name: required(z.string(), 'The login name.'),
  gecos: text('The full name or a comment.'),
  groups: text('More groups, separated by commas.'),
  primaryGroup: text('The primary group.'),
  homeDir: text('The home directory.'),
  inactive: flag('Disables the account.'),
  shell: text('The login shell.'),
  passwd: text('The hash of the password.'),
  passwdFrom: optional(secretSource, 'Reads the hash of the password from a Secret.'),
  lockPassword: flag('Forbids logging in by password.'),
  sudo: text('A sudoers rule for the user.'),
  sshAuthorizedKeys: texts('Public keys that may log in as the user.'),
});
export type BootstrapUser = z.input<typeof user>;

const partition = z.object({
  device: required(z.string(), 'The disk.'),
  layout: required(z.boolean(), 'With true, makes one partition over the whole disk; with false, none.'),
  overwrite: flag('Partitions the disk even if it is in use, which destroys its data.'),
  tableType: text('mbr or gpt. Unset means mbr.'),
});

const filesystem = z.object({
  device: required(z.string(), 'The disk or partition.'),
  filesystem: required(z.string(), 'The type, such as ext4.'),
  label: required(z.string(), 'The label of the file system.'),
  partition: text('A partition number, or auto, any or none.'),
  overwrite: flag('Replaces an existing file system, which destroys its data.'),
  extraOpts: texts('More arguments for mkfs.'),
});

export const cloudConfigFields = {
  files: optional(z.array(file), 'Files to write before the node joins.'),
  users: optional(z.array(user), 'Users to create.'),
  ntp: optional(
    z.object({ enabled: flag('Turns time synchronization on.'), servers: texts('The time servers.') }),
    'Time synchronization.',
  ),
  diskSetup: optional(
    z.object({
      partitions: optional(z.array(partition), 'Disks to partition.'),
      filesystems: optional(z.array(filesystem), 'File systems to make.'),
    }),
    'How to prepare disks.',
  ),
  mounts: optional(z.array(strings), 'What to mount, each as the fields of an fstab line.'),
};
export type CloudConfigSpec = z.input<z.ZodObject<typeof cloudConfigFields>>;

export const bootstrapStatus = z.object({
  ready: flag('True once the bootstrap data has been written.'),
  initialization: optional(
    z.object({ dataSecretCreated: flag('True once the Secret exists.') }),
    'Tells Cluster API that the bootstrap data can be used.',
  ),
  dataSecretName: text('The Secret that holds the bootstrap data.'),
  ...failureFields,
  ...conditionFields,
});
export type BootstrapStatus = z.input<typeof bootstrapStatus>;
