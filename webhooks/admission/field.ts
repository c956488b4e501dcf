import type { FeatureGates } from '../../api/gates.ts';

export interface FieldError {
  path: string;
  /** A Kubernetes cause type, or `Warning` for what does not stop the request. */
  reason: 'FieldValueInvalid' | 'FieldValueRequired' | 'FieldValueForbidden' | 'FieldValueDuplicate' | 'Warning';
  /** What is wrong and how to cure it. It names no list position, since those shift between versions of an object. */
  message: string;
  /** The offending value, where it is safe and useful to show. */
  value?: string | number | boolean;
}

export interface Context {
  gates: Partial<FeatureGates>;
  /** The object is being created and no controller has filled in its spec. */
  fresh: boolean;
  /** The value is in a template, so a ClusterClass patch may still supply or replace it. */
  patchable: boolean;
  /** The request comes from one of Capstan's controllers. */
  isOwnWrite?: boolean;
  problems: FieldError[];
}

/** A place in an object under review: its path, its value now and before the request, and the means to object to it. */
export class Field<out T> {
  readonly path: string;
  readonly value: T | undefined;
  readonly previous: T | undefined;
  readonly context: Context;

  constructor(path: string, value: T | null | undefined, previous: T | null | undefined, context: Context) {
    this.path = path;
    this.value = value ?? undefined;
    this.previous = previous ?? undefined;
    this.context = context;
  }

  get<Parent, Key extends keyof Parent & string>(this: Field<Parent>, key: Key): Field<NonNullable<Parent[Key]>> {
    const path = this.path ? `${this.path}.${key}` : key;
    return new Field(path, this.value?.[key] ?? undefined, this.previous?.[key] ?? undefined, this.context);
  }

  /** The items of a list. With `keyOf`, each knows its previous value, wherever in the list that stood. */
  items<Item>(this: Field<readonly Item[]>, keyOf?: (item: Item) => unknown): Field<Item>[] {
    const before = keyOf && new Map(this.previous?.map((item) => [keyOf(item), item]));
    return (this.value ?? []).map(
      (item, index) => new Field(`${this.path}[${index}]`, item, before?.get(keyOf?.(item)), this.context),
    );
  }

  entry<Value>(this: Field<Record<string, Value>>, key: string): Field<Value> {
    return new Field(`${this.path}[${key}]`, this.value?.[key], this.previous?.[key], this.context);
  }

  entries<Value>(this: Field<Record<string, Value>>): [string, Field<Value>][] {
    return Object.keys(this.value ?? {}).map((key) => [key, this.entry(key)]);
  }

  /** The last part of the path. */
  get name(): string {
    return this.path.slice(this.path.lastIndexOf('.') + 1);
  }

  /** False for what Go programs write in place of an absent field: "", 0, false and []. */
  get isSet(): boolean {
    return Array.isArray(this.value) ? this.value.length > 0 : Boolean(this.value);
  }

  patchable(): Field<T> {
    return new Field(this.path, this.value, this.previous, { ...this.context, patchable: true });
  }

  /** The same field for a value that may hold a secret, which no message may repeat. */
  concealed(): Field<never> {
    return new Field<never>(this.path, undefined, undefined, this.context);
  }

  invalid(message: string): void {
    this.report('FieldValueInvalid', message);
  }

  forbidden(message: string): void {
    this.report('FieldValueForbidden', message);
  }

  duplicate(message: string): void {
    this.report('FieldValueDuplicate', message);
  }

  /** The field is absent. In a template that is only a warning. */
  missing(message: string): void {
    this.report(this.context.patchable ? 'Warning' : 'FieldValueRequired', message);
  }

  /** The text does not parse. In a template that is only a warning, since it may be a placeholder. */
  malformed(message: string): void {
    this.report(this.context.patchable ? 'Warning' : 'FieldValueInvalid', message);
  }

  warn(message: string): void {
    this.report('Warning', message);
  }

  private report(reason: FieldError['reason'], message: string): void {
    const { path, value } = this;
    const isScalar = typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
    this.context.problems.push({ path, reason, message, value: isScalar ? value : undefined });
  }
}

/** The spec that a template hands on to the objects made from it. */
export function templateSpec<Spec>(template: Field<{ spec: { template: { spec?: Spec } } }>): Field<NonNullable<Spec>> {
  return template.get('spec').get('template').get('spec');
}
