import type { AWSMachineSpec } from '../../api/awsmachine.ts';
import type { AwsError } from '../account/errors.ts';
import { usesSpot } from './description.ts';
import type { MachineNotes } from './notes.ts';
import type { Offer, Shortages } from './shortages.ts';

/** Best first: every type in every subnet as the spec asks, and only then all of them again On-Demand. */
export function listOffers(spec: AWSMachineSpec, instanceTypes: string[], subnets: Offer['subnet'][]): Offer[] {
  const markets = usesSpot(spec) && spec.capacityFallback?.onDemand ? [true, false] : [usesSpot(spec)];
  return markets.flatMap((spot) =>
    instanceTypes.flatMap((instanceType) => subnets.map((subnet) => ({ instanceType, spot, subnet }))),
  );
}

export function describeOffer({ instanceType, spot, subnet }: Offer): string {
  return `a ${instanceType}${spot ? ' Spot' : ''} instance${subnet ? ` in ${subnet.zone}` : ''}`;
}

function keyOf({ instanceType, spot, subnet }: Offer): string {
  return `${instanceType}/${spot ? 'spot' : ''}/${subnet?.zone ?? ''}`;
}

/** Leads one machine through its offers, round after round, past those that AWS has refused. */
export class Offers {
  readonly #all: Offer[];
  readonly #spec: AWSMachineSpec;
  readonly #notes: Pick<MachineNotes, 'get' | 'set'>;
  readonly #shortages: Shortages;

  constructor(all: Offer[], spec: AWSMachineSpec, notes: Pick<MachineNotes, 'get' | 'set'>, shortages: Shortages) {
    this.#all = all;
    this.#spec = spec;
    this.#notes = notes;
    this.#shortages = shortages;
  }

  /** With nothing left to hope for, it is the first choice again: a remembered shortage never stops a launch. */
  choose(pickZone: (zones: string[]) => string | undefined): Offer | undefined {
    const open = this.#open();
    const offers = open.length > 0 ? open : this.#all;
    const [first] = offers;
    const best = offers.filter(({ instanceType, spot }) => instanceType === first?.instanceType && spot === first.spot);
    const pinned = best.find(({ subnet }) => subnet?.id === this.#notes.get('pin')?.subnet?.id);
    if (pinned) return pinned;
    const zone = pickZone([...new Set(best.flatMap(({ subnet }) => subnet?.zone ?? []))]);
    return best.find(({ subnet }) => subnet?.zone === zone);
  }

  /** Whether another machine has run into a shortage of this offer since it was chosen, and a better one is left. */
  isOvertaken(offer: Offer): boolean {
    return this.#isShort(offer) && this.#open().length > 0;
  }

  noteShortage(offer: Offer, code: string): boolean {
    return this.#shortages.note(offer, code);
  }

  /** Takes note of AWS's answer, and says whether there is a fallback to try at once. */
  refuse(offer: Offer, { code, kind }: AwsError): boolean {
    const notHere = kind === 'capacity' || /^(Unsupported|InsufficientFreeAddressesInSubnet)$/.test(code);
    // A further type that the image or a policy does not allow must not hide the ones after it.
    const unfit = offer.instanceType !== this.#spec.instanceType && (kind === 'invalid' || kind === 'denied');
    if (!this.noteShortage(offer, code) && !notHere && !unfit) return false;
    this.#notes.set({ refused: [...new Set([...(this.#notes.get('refused') ?? []), keyOf(offer)])] });
    if (this.#open().length > 0) return this.#spec.capacityFallback !== undefined;
    this.#notes.set({ refused: undefined });
    return false;
  }

  #open(): Offer[] {
    const refused = new Set(this.#notes.get('refused'));
    return this.#all.filter((offer) => !refused.has(keyOf(offer)) && !this.#isShort(offer));
  }

  #isShort(offer: Offer): boolean {
    return this.#spec.capacityFallback !== undefined && this.#shortages.has(offer);
  }
}
