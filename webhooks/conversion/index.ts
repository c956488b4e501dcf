import { isKindName, kinds, type Version } from '../../api/resources.ts';
import type { Convertible } from './object.ts';
import { fromV1beta1, toV1beta1 } from './v1beta1.ts';
import { fromV1beta3, toV1beta3 } from './v1beta3.ts';

export interface ConversionReview {
  apiVersion: string;
  kind: string;
  request?: { uid: string; desiredAPIVersion: string; objects: Convertible[] };
  response?: {
    uid: string;
    result: { status: 'Success' } | { status: 'Failure'; message: string };
    convertedObjects?: Convertible[];
  };
}

type Step = (object: Convertible) => void;

/** Every conversion goes by way of v1beta2. */
const spokes: Record<Version, { toHub?: Step; fromHub?: Step }> = {
  v1beta1: { toHub: fromV1beta1, fromHub: toV1beta1 },
  v1beta2: {},
  v1beta3: { toHub: fromV1beta3, fromHub: toV1beta3 },
};

function versionOf(kind: string, apiVersion: string): Version {
  if (!isKindName(kind)) throw new Error(`${kind} is not one of Capstan's kinds`);
  const known = kinds[kind].versions;
  const version = known.find((name) => apiVersion.endsWith(`/${name}`));
  if (!version) throw new Error(`${kind} has no version ${apiVersion}, only ${known.join(', ')}`);
  return version;
}

/** Returns the object in another version, and leaves the original as it is. */
export function convert(original: Convertible, apiVersion: string): Convertible {
  const [from, to] = [versionOf(original.kind, original.apiVersion), versionOf(original.kind, apiVersion)];
  if (from === to) return original;
  const object = { ...structuredClone(original), apiVersion };
  spokes[from].toHub?.(object);
  spokes[to].fromHub?.(object);
  return object;
}

/** Answers the API server's request to /convert. */
export function convertReview({ request }: ConversionReview): ConversionReview {
  const envelope = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'ConversionReview' };
  const uid = request?.uid ?? '';
  try {
    if (!Array.isArray(request?.objects)) throw new Error('the ConversionReview has no request.objects');
    const convertedObjects = request.objects.map((object) => convert(object, request.desiredAPIVersion));
    return { ...envelope, response: { uid, result: { status: 'Success' }, convertedObjects } };
  } catch (error) {
    return { ...envelope, response: { uid, result: { status: 'Failure', message: (error as Error).message } } };
  }
}
