import type { ObjectMeta, ResourceType } from '../../api/kind.ts';
import type { Field } from './field.ts';

export interface Admitted {
  metadata: ObjectMeta & { managedFields?: { manager?: string }[] };
  spec: unknown;
}

/** How objects of one kind are defaulted and validated. */
export interface Rules<T extends Admitted = Admitted> {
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
export type OwnerRules<T extends Admitted = Admitted> = Rules<T> & Required<Pick<Rules<T>, 'keepFilledIn'>>;

/** Rules, with the kind that they are for. */
export type KindRules = Rules & { resource: ResourceType<unknown> };
