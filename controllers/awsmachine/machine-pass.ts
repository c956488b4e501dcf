import { journalAnnotation, ownerIdAnnotation } from '../../api/annotations.ts';
import type { AWSMachine } from '../../api/awsmachine.ts';
import type { Machine } from '../../api/core.ts';
import { awsMachines } from '../../api/resources.ts';
import type { Aws } from '../../cloud/account/aws.ts';
import { parseProviderId } from '../../cloud/instances/lookups.ts';
import type { MachineScope } from '../../cloud/instances/machine.ts';
import { type Batchmate, MachineNotes, readNote } from '../../cloud/instances/notes.ts';
import { coreSecurityGroups } from '../../cloud/instances/references.ts';
import { keyPrefixes } from '../../cloud/storage/objects.ts';
import { parseRefText } from '../identity/store.ts';
import { hasNews } from '../instance-events/label.ts';
import { identityNote, journalOf } from '../shared/claim.ts';
import type { Infrastructure } from '../shared/infrastructure.ts';
import { controlPlaneLabel, coreOwnerName, hasAnnotation, isLeftByCapa, machineFinalizer } from '../shared/metadata.ts';
import type { ObjectPass } from '../shared/pass.ts';
import { appliedTags } from './last-applied.ts';

/** What an AWSMachine needs to know of its Machine. Any other change to the Machine wakes nobody. */
export interface MachineFacts {
  controlPlane: boolean;
  deleting: boolean;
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
    joined: Boolean(status?.nodeRef?.name),
    version: spec.version,
    failureDomain: spec.failureDomain || undefined,
    dataSecretName: spec.bootstrap.dataSecretName,
    bootstrapKind: spec.bootstrap.configRef?.kind,
  };
}

/** The Machine whose AWSMachine this one was copied from, journal and all. Nothing in that journal is this one's. */
export function copiedFrom(pass: ObjectPass<AWSMachine>): string | undefined {
  const [noted, ownerName] = [pass.claim.get('machine'), coreOwnerName(pass.object, 'Machine')];
  return ownerName && noted !== pass.keyOf(ownerName) ? noted : undefined;
}

/** Read without a subscription: each of 50 saves would wake the other 49, which poll anyway. */
function batchmatesOf({ context, object, namespace }: ObjectPass<AWSMachine>, batch: string): Batchmate[] {
  const isMate = ({ metadata }: AWSMachine): boolean | undefined =>
    metadata.namespace === namespace &&
    metadata.name !== object.metadata.name &&
    metadata.annotations?.[journalAnnotation]?.includes(batch);
  const mates = context.manager.informer(awsMachines).list().filter(isMate);
  return mates.map((mate) => {
    const journal = journalOf(mate) ?? new Map<string, string>();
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

  constructor(pass: ObjectPass<AWSMachine>, machine?: MachineFacts, infrastructure?: Infrastructure) {
    this.pass = pass;
    this.machine = machine;
    this.infrastructure = infrastructure;
    this.notes = new MachineNotes(pass.claim, pass.context.options.consistencyWindowMs);
    this.scope = this.#scope();
    this.#readSpec();
  }

  /** The key of the machine's Ignition data in the cluster's bucket. */
  get objectKey(): string {
    return (this.scope.controlPlane ? keyPrefixes.controlPlane : keyPrefixes.node) + this.scope.name;
  }

  get createdAt(): number {
    return Date.parse(this.pass.object.metadata.creationTimestamp ?? '') || 0;
  }

  get region(): string | undefined {
    const zone = parseProviderId(this.notes.get('providerId') ?? '')?.zone;
    const ofZone = zone && /^[a-z]+(-[a-z]+)+-\d+/.exec(zone)?.[0];
    return this.#lasting('region', this.infrastructure?.region) ?? ofZone;
  }

  async connect(): Promise<Aws> {
    const noted = parseRefText(this.pass.claim.get(identityNote));
    const aws = await this.pass.connect({
      region: this.region,
      identityRef: this.infrastructure?.identityRef ?? noted,
    });
    if (hasNews(this.pass.object)) aws.reader.distrustMemory();
    return aws;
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

  /** Keeps a value in the journal, for a deletion that comes after its source is gone. */
  #lasting(key: string, value: string | undefined): string | undefined {
    if (value) this.pass.claim.set(key, value);
    return this.pass.claim.get(key);
  }

  #scope(): MachineScope {
    const { pass, infrastructure } = this;
    const { object, claim } = pass;
    const ownerName = coreOwnerName(object, 'Machine');
    return {
      name: object.metadata.name,
      machineName: this.#lasting('machine', ownerName && pass.keyOf(ownerName)) ?? '',
      controlPlane: this.machine?.controlPlane ?? object.metadata.labels?.[controlPlaneLabel] !== undefined,
      owner: {
        id: claim.ownerId,
        clusterName: this.#lasting('cloud-name', infrastructure?.cloudProviderName) ?? pass.clusterName,
        additionalTags: { ...infrastructure?.additionalTags, ...object.spec.additionalTags },
        appliedTagKeys: appliedTags.keys(object),
      },
      spec: object.spec,
      notes: this.notes,
      batchmates: (batch) => batchmatesOf(pass, batch),
      vpcId: infrastructure?.vpcId,
      claimed: hasAnnotation(object, ownerIdAnnotation),
      takenOver: claim.takenOver,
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
    const { s3Bucket: bucket } = this.infrastructure ?? {};
    if (bucket && !cloudInit.secretPrefix && !this.machine?.joined) {
      const { name, bestEffortDeleteObjects } = bucket;
      notes.set({ data: { bucket: { name, bestEffortDeleteObjects }, key: this.objectKey } });
    }
    notes.set({ host: object.status?.dedicatedHost?.id });
    const launching = object.status?.conditions?.some(({ reason }) => reason?.startsWith('InstanceProvision'));
    if (providerID || !(launching || cloudInit.secretPrefix)) return;
    notes.set({ unseenUntil: Date.now() + notes.windowMs });
    this.pass.claim.stake();
  }
}
