import type { Service } from './service.ts';

export interface ServiceEndpoint {
  signingRegion: string;
  service: string;
  url: string;
}

/** Parses `--service-endpoints`: `<signing region>:<service>=<url>,...;...`. */
export function parseServiceEndpoints(flag: string): ServiceEndpoint[] {
  return flag
    .split(';')
    .filter((group) => group.trim() !== '')
    .flatMap((group) => {
      const [, signingRegion, pairs] = /^\s*([a-z0-9-]+):(.+)$/.exec(group) ?? [];
      if (!signingRegion || !pairs) refuse(`"${group}" must look like <signing region>:<service>=<url>`);
      const endpoints = pairs.split(',').map((pair) => parsePair(signingRegion, pair));
      if (new Set(endpoints.map(({ service }) => service)).size < endpoints.length) {
        refuse(`a service is listed twice for ${signingRegion}`);
      }
      return endpoints;
    });
}

function parsePair(signingRegion: string, pair: string): ServiceEndpoint {
  const [, service, url] = /^\s*([^=]+)=(https?:\/\/\S+)\s*$/.exec(pair) ?? [];
  if (!service || !url || !URL.canParse(url)) refuse(`"${pair}" must look like <service>=<http or https URL>`);
  return { signingRegion, service, url };
}

function refuse(problem: string): never {
  throw new Error(`--service-endpoints: ${problem}`);
}

/** An entry for the caller's region wins. As in CAPA, an entry for another region serves the rest. */
export function endpointFor(
  endpoints: ServiceEndpoint[],
  service: Pick<Service, 'id' | 'prefix'>,
  region: string,
): ServiceEndpoint | undefined {
  const named = [service.id, service.prefix].flatMap((name) => endpoints.filter((entry) => entry.service === name));
  return named.find((entry) => entry.signingRegion === region) ?? named[0];
}
