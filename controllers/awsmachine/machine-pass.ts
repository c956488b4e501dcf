import { journalAnnotation } from '../../api/annotations.ts';
import type { AWSMachine } from '../../api/awsmachine.ts';
import type { Machine } from '../../api/core.ts';
import { awsMachines } from '../../api/resources.ts';
import type { Aws } from '../../cloud/account/aws.ts';
import { findData, olderObjectKey } from '../../cloud/bootstrap-data/ownership.ts';
import type { StoredObject } from '../../cloud/bootstrap-data/stored-data.ts';
import { machineEvidence } from '../../cloud/instances/evidence.ts';
import { parseProviderId } from '../../cloud/instances/lookups.ts';
import type { MachineScope } from '../../cloud/instances/machine.ts';
import { type Batchmate, MachineNotes, readNote } from '../../cloud/instances/notes.ts';
import { coreSecurityGroups } from '../../cloud/instances/references.ts';
import { text } from '../../cloud/journal/codecs.ts';
import { entry } from '../../cloud/journal/entry.ts';
import { withoutReservedTags } from '../../cloud/ownership/owner.ts';
import { parseRefText } from '../identity/store.ts';
import { journalOf } from '../framework/object-journal.ts';
import { identityEntry, regionEntry } from '../framework/entries.ts';
import type { Infrastructure } from '../shared/infrastructure.ts';
import { controlPlaneLabel, coreOwnerName, isLeftByCapa, machineFinalizer } from '../framework/metadata.ts';
import type { ObjectPass } from '../framework/pass.ts';
import { proveOwnership } from '../framework/ownership-check.ts';
import { appliedTags } from './last-applied.ts';

/** What an AWSMachine needs to know of its Machine. Any other change to the Machine wakes nobody. */
export interface MachineFacts {
  controlPlane: boolean;
  deleting: boolean;
  deletedAt?: string;
  joined: boolean;
  version?: string;
  failureDomain?: string;
  dataSecretName?: string;
  bootstrapKind?: string;
}

export function factsOf({ metadata, spec, status }: Machine): MachineFacts {
  return {
    controlPlane: metadata.labels?.[controlPlaneLabel] !== undefined,
    deleting: metadata.deletionTimestamp !== undefined,
    deletedAt: metadata.deletionTimestamp,
    joined: Boolean(status?.nodeRef?.name),
    version: spec.version,
    failureDomain: spec.failureDomain || undefined,
    dataSecretName: spec.bootstrap.dataSecretName,
    bootstrapKind: spec.bootstrap.configRef?.kind,
  };
}

/** `<namespace>/<name>` of the Machine, and the cluster's name in tags, for a deletion that comes after they are gone. */
const machineEntry = entry('machine', text);
const cloudNameEntry = entry('cloud-name', text);

/** A journal in format 1 has no address, so there the Machine that it names shows a copy. */
export function hasCopiedJournal(pass: ObjectPass<AWSMachine>): boolean {
  const [noted, ownerName] = [pass.journal.get(machineEntry), coreOwnerName(pass.object, 'Machine')];
  return !pass.journal.isCurrent && !!noted && !!ownerName && noted !== pass.keyOf(ownerName);
}

/** Read without a subscription: each of 50 saves would wake the other 49, which poll anyway. */
function batchmatesOf({ context, object, namespace }: ObjectPass<AWSMachine>, batch: string): Batchmate[] {
  const isMate = ({ metadata }: AWSMachine): boolean | undefined =>
    metadata.namespace === namespace &&
    metadata.name !== object.metadata.name &&
    metadata.annotations?.[journalAnnotation]?.includes(batch);
  const mates = context.manager.informer(awsMachines).list().filter(isMate);
  return mates.map((mate) => {
    const journal = journalOf(mate);
    return { notes: { get: (key) => readNote(journal, key) }, deleting: mate.metadata.deletionTimestamp !== undefined };
  });
}

/** One pass over an AWSMachine, with what it has gathered. The Machine and the cluster may be gone. */
export class MachinePass {
  readonly pass: ObjectPass<AWSMachine>;
  readonly machine: MachineFacts | undefined;
  readonly infrastructure: Infrastructure | undefined;
  readonly notes: MachineNotes;
  readonly scope: MachineScope;
  #isProven = false;

  constructor(pass: ObjectPass<AWSMachine>, machine?: MachineFacts, infrastructure?: Infrastructure) {
    this.pass = pass;
    this.machine = machine;
    this.infrastructure = infrastructure;
    this.notes = new MachineNotes(pass.journal, pass.context.options.consistencyWindowMs);
    this.scope = this.#scope();
    this.#readSpec();
  }

  get createdAt(): number {
    return Date.parse(this.pass.object.metadata.creationTimestamp ?? '') || 0;
  }

  get region(): string | undefined {
    const zone = parseProviderId(this.notes.get('providerId') ?? '')?.zone;
    const ofZone = zone && /^[a-z]+(-[a-z]+)+-\d+/.exec(zone)?.[0];
    return this.pass.journal.remember(regionEntry, this.infrastructure?.region) ?? ofZone;
  }

  /** Once in a pass, it also has AWS show that the machine's owner id is its own. */
  async connect(): Promise<Aws> {
    const aws = await this.connectUnproven();
    if (this.#isProven) return aws;
    const { scope, infrastructure: cluster } = this;
    const { journal, object } = this.pass;
    const hasPast =
      !journal.isCurrent && (journal.isStored || !!object.metadata.finalizers?.includes(machineFinalizer));
    await proveOwnership(this.pass, aws, {
      owner: scope.owner,
      isCheckedByTeardown: true,
      evidence: (view) => machineEvidence(view, scope, { cluster, hasPast }),
      rebuildJournal: (view) => this.#noteLeftoverData(view),
    });
    this.#isProven = true;
    return aws;
  }

  /** For a pool's machine, which owns nothing. */
  async connectUnproven(): Promise<Aws> {
    const noted = parseRefText(this.pass.journal.get(identityEntry));
    return this.pass.connect({
      region: this.region,
      identityRef: this.infrastructure?.identityRef ?? noted,
    });
  }

  coreGroups(infrastructure: Infrastructure): string[] {
    const { controlPlane, spec } = this.scope;
    return coreSecurityGroups(infrastructure, { controlPlane, overrides: spec.securityGroupOverrides });
  }

  /** Fills in the fields of the spec that CAPA fills in. */
  writeSpec(): void {
    const { spec } = this.pass.object;
    const providerId = this.notes.get('providerId');
    if (providerId) {
      spec.providerID ||= providerId;
      spec.instanceID ||= parseProviderId(providerId)?.id;
    }
    const data = this.notes.get('data');
    const chunks = data && 'prefix' in data ? data : undefined;
    if (chunks || spec.cloudInit?.secretPrefix) {
      spec.cloudInit = { ...spec.cloudInit, secretPrefix: chunks?.prefix, secretCount: chunks?.count };
    }
  }

  get #bucket(): StoredObject['bucket'] | undefined {
    const bucket = this.infrastructure?.s3Bucket;
    return bucket && { name: bucket.name, bestEffortDeleteObjects: bucket.bestEffortDeleteObjects };
  }

  /** The place of the data is saved with the launch, so only a journal without the launch can lack it. */
  async #noteLeftoverData(aws: Aws): Promise<void> {
    const { pass, notes, scope } = this;
    if (pass.journal.isCurrent || notes.hasLaunchOnRecord || isLeftByCapa(pass.object, machineFinalizer)) return;
    const data = await findData(aws, scope, this.#bucket);
    if (data) notes.set({ data });
  }

  #scope(): MachineScope {
    const { pass, infrastructure } = this;
    const { object, journal } = pass;
    const ownerName = coreOwnerName(object, 'Machine');
    return {
      name: object.metadata.name,
      machineName: journal.remember(machineEntry, ownerName && pass.keyOf(ownerName)) ?? '',
      cluster: pass.keyOf(pass.clusterName),
      controlPlane: this.machine?.controlPlane ?? object.metadata.labels?.[controlPlaneLabel] !== undefined,
      owner: {
        id: journal.ownerId,
        address: journal.address,
        clusterName: journal.remember(cloudNameEntry, infrastructure?.cloudProviderName) ?? pass.clusterName,
        additionalTags: withoutReservedTags({ ...infrastructure?.additionalTags, ...object.spec.additionalTags }),
        appliedTagKeys: appliedTags.keys(object),
      },
      spec: object.spec,
      notes: this.notes,
      batchmates: (batch) => batchmatesOf(pass, batch),
      vpcId: infrastructure?.vpcId,
      claimed: journal.isStored,
      takenOver: journal.takenOver,
    };
  }

  /** Notes what the spec and status say, as CAPA or the user left them. */
  #readSpec(): void {
    const { notes } = this;
    const { object } = this.pass;
    const { providerID, cloudInit = {} } = object.spec;
    if (providerID && !notes.get('providerId')) notes.set({ providerId: providerID });
    if (cloudInit.secretPrefix && !notes.get('data')) {
      const { secureSecretsBackend: backend = 'secrets-manager', secretPrefix: prefix, secretCount = 0 } = cloudInit;
      notes.set({ data: { backend, prefix, count: secretCount } });
    }
    if (!isLeftByCapa(object, machineFinalizer)) return;
    const bucket = this.#bucket;
    if (bucket && !cloudInit.secretPrefix && !this.machine?.joined) {
      notes.set({ data: { bucket, key: olderObjectKey(this.scope) } });
    }
    notes.set({ host: object.status?.dedicatedHost?.id });
    const launching = object.status?.conditions?.some(({ reason }) => reason?.startsWith('InstanceProvision'));
    if (providerID || !(launching || cloudInit.secretPrefix)) return;
    notes.set({ unseenUntil: Date.now() + notes.windowMs });
    this.pass.journal.writeToDraft();
  }
}
