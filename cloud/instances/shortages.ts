import { LRUCache } from 'lru-cache';
import type { AWSMachineSpec } from '../../api/awsmachine.ts';
import type { Calls } from '../account/lookup.ts';
import type { Instance } from './lookups.ts';

/** An instance type, a market and a subnet that a machine may ask EC2 for. */
export interface Offer {
  instanceType: string;
  spot: boolean;
  /** Absent where the spec supplies the network interfaces. */
  subnet?: { id: string; zone: string; ipv6: boolean };
}

export const noCapacity = 'InsufficientInstanceCapacity';

const inZone = /^(Insufficient(Instance)?Capacity|UnfulfillableCapacity|SpotMaxPriceTooLow)$/;
const inRegion = /^(VcpuLimitExceeded|InstanceLimitExceeded|MaxSpotInstanceCountExceeded)$/;
const everyZone = '*';

// Capacity comes and goes within minutes.
const memoryMs = 180_000;
const recent = new LRUCache<string, true>({ max: 10_000, ttl: memoryMs });

/** The offers that EC2 recently had no capacity or quota for. All clusters of an account and region share them. */
export class Shortages {
  readonly #aws: Pick<Calls, 'accountId' | 'region'>;
  readonly #spec: AWSMachineSpec;

  constructor({ accountId, region }: Pick<Calls, 'accountId' | 'region'>, spec: AWSMachineSpec) {
    this.#aws = { accountId, region };
    this.#spec = spec;
  }

  /** Whether the error code means a shortage. If so, it is remembered. */
  record(offer: Offer, code: string): boolean {
    if (!inZone.test(code) && !inRegion.test(code)) return false;
    const zone = inRegion.test(code) ? everyZone : offer.subnet?.zone;
    if (zone) recent.set(this.#key(offer, zone), true);
    return true;
  }

  /** EC2 may accept a launch and then end the instance for lack of capacity. Its replacement should go elsewhere. */
  recordEnd({ type = '', spot, zone, stateReason, launchedAt }: Instance): void {
    const ttl = launchedAt + memoryMs - Date.now();
    if (stateReason?.includes(noCapacity) && ttl > 0)
      recent.set(this.#key({ instanceType: type, spot }, zone), true, { ttl });
  }

  has(offer: Offer): boolean {
    return [everyZone, offer.subnet?.zone].some((zone) => zone && recent.has(this.#key(offer, zone)));
  }

  /** A shortage in a placement group, a reservation or the like says nothing about the rest of the zone. */
  #key({ instanceType, spot }: Offer, zone: string): string {
    const { tenancy = 'default', hostID, placementGroupName, capacityReservationId, spotMarketOptions } = this.#spec;
    const reservedOnly = this.#spec.capacityReservationPreference === 'CapacityReservationsOnly';
    const limits = [hostID, placementGroupName, capacityReservationId, spot && spotMarketOptions?.maxPrice];
    return JSON.stringify([this.#aws, zone, instanceType, spot, tenancy, reservedOnly, limits.map((it) => it || '')]);
  }
}
