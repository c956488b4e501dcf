import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { crds } from '../../api/crds.ts';
import { schemaOf } from '../../scripts/generate/crd.ts';
import { valuesOf } from '../../test/support/schema-values.ts';
import { convert, convertReview } from './index.ts';
import { v1beta1Changes } from './v1beta1-changes.ts';
import { conversionDataAnnotation } from './v1beta1.ts';
import { storedStatusAnnotation } from './v1beta3.ts';

const runs = { seed: 20270102, numRuns: 60 };
const word = fc.constantFrom('a', 'b', 'eu-west-1a', 'eu-west-1b', '10', '9', 'constructor', '__proto__');
const byName = (a, b) => (a.name < b.name ? -1 : 1);

function objectsOf(kind, version) {
  const metadata = fc.constantFrom({ name: 'a' }, { name: 'a', annotations: { note: 'kept' } });
  const type = { apiVersion: `${kind.resource.group}/${version}`, kind: kind.resource.kind };
  return fc
    .tuple(valuesOf(schemaOf(kind, version), word), metadata)
    .map(([object, metadata]) => JSON.parse(JSON.stringify({ ...object, ...type, metadata })));
}

const to = (version, object) => convert(object, object.apiVersion.replace(/[^/]+$/, version));
const having = (version) => crds.filter(({ resource }) => resource.versions.includes(version));
const object = (version, kind, rest) => ({ apiVersion: `g/${version}`, kind, metadata: { name: 'a' }, ...rest });

describe.each(having('v1beta3'))('$resource.kind in v1beta3', (kind) => {
  it('gives back exactly what is stored', () => {
    const property = fc.property(objectsOf(kind, 'v1beta2'), (stored) => {
      const before = JSON.stringify(stored);
      expect(to('v1beta2', to('v1beta3', stored))).toEqual(stored);
      expect(JSON.stringify(stored)).toBe(before);
    });
    return fc.assert(property, runs);
  });

  it('gives back what was written, plus the readiness that follows from it', () => {
    const property = fc.property(objectsOf(kind, 'v1beta3'), (written) => {
      const read = to('v1beta3', to('v1beta2', written));
      const { status } = written;
      status?.failureDomains?.sort(byName);
      if (status?.ready) status.initialization = { ...status.initialization, provisioned: true };
      if (status?.initialized) status.initialization = { ...status.initialization, controlPlaneInitialized: true };
      expect({ ...read, metadata: written.metadata }).toEqual(written);
      expect(to('v1beta3', to('v1beta2', read))).toEqual(read);
    });
    return fc.assert(property, runs);
  });
});

describe('status.initialization', () => {
  const derived = () => to('v1beta3', object('v1beta2', 'AWSCluster', { status: { ready: true } }));

  it('is kept once a client changes what it was derived from', () => {
    const read = derived();
    read.status.ready = false;
    expect(to('v1beta2', read).status).toEqual({ ready: false, initialization: { provisioned: true } });
  });

  it('is not undone by a stale annotation in the stored object', () => {
    const status = { ready: true, initialization: { provisioned: true } };
    const stored = object('v1beta2', 'AWSCluster', { metadata: derived().metadata, status });
    expect(stored.metadata.annotations).toHaveProperty([storedStatusAnnotation]);
    expect(to('v1beta2', to('v1beta3', stored)).status).toEqual(status);
  });
});

/** What CAPA stores as v1beta1: the older fields, and the whole newer object in an annotation. */
function storedByCapa(hub) {
  const { metadata, ...copy } = hub;
  const old = to('v1beta1', hub);
  const strip = (value, [step, ...rest], names) => {
    if (Array.isArray(value)) value.forEach((item) => strip(item, [step, ...rest], names));
    else if (value && step === undefined) names.forEach((name) => delete value[name]);
    else if (value) (step === '*' ? Object.values(value) : [value[step]]).forEach((next) => strip(next, rest, names));
  };
  for (const [path, names] of Object.entries(v1beta1Changes[hub.kind]?.added ?? {})) strip(old, path.split('.'), names);
  old.metadata.annotations = { ...metadata.annotations, [conversionDataAnnotation]: JSON.stringify(copy) };
  return old;
}

describe.each(having('v1beta1'))('$resource.kind in v1beta1', (kind) => {
  it('opens whole, with or without the annotation', () => {
    const property = fc.property(objectsOf(kind, 'v1beta2'), (hub) => {
      expect(to('v1beta2', storedByCapa(hub))).toEqual(hub);
      expect(to('v1beta2', to('v1beta1', hub))).toEqual(hub);
    });
    return fc.assert(property, runs);
  });

  it('is said to lack only fields that v1beta2 has', () => {
    const step = (schema, name) =>
      name === '*' ? schema.additionalProperties : (schema.items ?? schema).properties[name];
    for (const [path, names] of Object.entries(v1beta1Changes[kind.resource.kind]?.added ?? {})) {
      const holder = path.split('.').reduce(step, schemaOf(kind));
      expect(names.filter((name) => !step(holder, name))).toEqual([]);
    }
  });
});

describe('v1beta1', () => {
  it('lets edits made in v1beta1 win over the annotation', () => {
    const subnets = [
      { id: 'one', resourceID: 'subnet-1' },
      { id: 'two', resourceID: 'subnet-2' },
    ];
    const spec = {
      s3Bucket: { name: 'old', presignedURLDuration: '1h' },
      controlPlaneLoadBalancer: { loadBalancerType: 'nlb' },
      network: { subnets },
    };
    const old = storedByCapa(object('v1beta2', 'AWSCluster', { spec }));
    old.spec.s3Bucket.name = 'new';
    old.spec.network.subnets = [{ id: 'two' }, { id: 'three' }];
    delete old.spec.controlPlaneLoadBalancer;
    expect(to('v1beta2', old).spec).toEqual({
      s3Bucket: { name: 'new', presignedURLDuration: '1h' },
      network: { subnets: [subnets[1], { id: 'three' }] },
    });
  });

  it.each([
    ['AWSManagedControlPlane', { disableVPCCNI: true }, { vpcCni: { disable: true } }],
    [
      'AWSManagedMachinePool',
      { updateConfig: { maxUnavailablePrecentage: 5 } },
      { updateConfig: { maxUnavailablePercentage: 5 } },
    ],
    ['AWSMachine', { failureDomain: 'a', subnet: { id: 's', arn: 'x' } }, { subnet: { id: 's' } }],
    [
      'AWSCluster',
      { network: { subnets: [{ isPublic: true }, { id: '' }] } },
      { network: { subnets: [{ id: 'public-subnet-0', isPublic: true }, { id: 'private-subnet-1' }] } },
    ],
  ])('reshapes %s', (kind, spec, expected) => {
    expect(to('v1beta2', object('v1beta1', kind, { spec })).spec).toEqual(expected);
  });

  it.each(['{"spec":', 'null', '[]'])('opens an object whose annotation is %s, and keeps that', (damaged) => {
    const rest = { metadata: { annotations: { [conversionDataAnnotation]: damaged } }, spec: { region: 'r' } };
    expect(to('v1beta2', object('v1beta1', 'AWSCluster', rest))).toEqual(object('v1beta2', 'AWSCluster', rest));
  });
});

describe('convertReview', () => {
  const review = (desiredAPIVersion, objects) => convertReview({ request: { uid: 'u', desiredAPIVersion, objects } });

  it('converts a list of mixed versions, in order', () => {
    const status = { failureDomains: { a: { controlPlane: true } } };
    const objects = ['v1beta1', 'v1beta2'].map((version) => object(version, 'AWSCluster', { status }));
    const listed = object('v1beta3', 'AWSCluster', { status: { failureDomains: [{ name: 'a', controlPlane: true }] } });
    expect(review('g/v1beta3', [...objects, listed]).response).toEqual({
      uid: 'u',
      result: { status: 'Success' },
      convertedObjects: [listed, listed, listed],
    });
  });

  it('names a version that the kind lacks, and a missing request', () => {
    expect(review('g/v1beta3', [object('v1beta2', 'AWSMachine')]).response).toEqual({
      uid: 'u',
      result: { status: 'Failure', message: 'AWSMachine has no version g/v1beta3, only v1beta1, v1beta2' },
    });
    expect(convertReview({}).response.result.message).toContain('no request.objects');
  });
});
