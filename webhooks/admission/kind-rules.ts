import type { ObjectMeta, ResourceType } from '../../api/kind.ts';
import type { Field } from './field.ts';

export interface Admitted {
  metadata: ObjectMeta & { managedFields?: { manager?: string }[] };
  spec: unknown;
}

/** All that admission knows about one kind. */
export interface KindRules<T extends Admitted = Admitted> {
  resource: ResourceType<T>;
  /** Fills in a private copy of the object. `previous` is the stored object, on an update. */
  setDefaults?(object: T, previous?: T): void;
  /** For a kind that owns AWS resources: copies to `object` the ids that a controller filled in and the update drops. */
  keepFilledIn?(object: T, previous: T): void;
  /**
   * Rules about the object as it stands. An update is refused only for problems that the stored object did not have.
   */
  check(object: Field<T>): void;
  /** Rules about what an update may change. */
  checkChange?(object: Field<T>): void;
  /** Whether the object shows that a controller, ours or another, builds its resources already. */
  isProvisioned?(object: T): boolean;
  /** Whether the deletion-protection annotation applies. */
  protectable?: boolean;
}

/** The rules of a kind that owns AWS resources. */
export type OwnerKindRules<T extends Admitted = Admitted> = KindRules<T> & Required<Pick<KindRules<T>, 'keepFilledIn'>>;
