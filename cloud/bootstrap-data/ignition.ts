import type { Ignition } from '../../api/instance.ts';

/** The Ignition config, for user data, that only points to the real one. */
export function ignitionPointer(source: string, { version = '2.3', proxy, tls }: Ignition = {}): Buffer {
  const authorities = tls?.certificateAuthorities?.map((url) => ({ source: url }));
  const fields = version.startsWith('2.')
    ? { config: { append: [{ source }] } }
    : {
        config: { merge: [{ source }] },
        proxy,
        security: authorities?.length ? { tls: { certificateAuthorities: authorities } } : undefined,
      };
  return Buffer.from(JSON.stringify({ ignition: { version: `${version}.0`, ...fields } }));
}
