import type { Call } from '../../../sandbox/gateway/calls.ts';

/** The text, and what is sure to be in its base64 form wherever in a larger text it starts. */
function disguises(secret: string): string[] {
  return [secret, ...[0, 1, 2].map((skip) => btoa(secret.slice(skip)).slice(0, -4))];
}

/** Each place where a secret shows, with the text around it. */
export function leaks(secrets: string[], places: Record<string, string>): string[] {
  return Object.entries(places).flatMap(([place, text]) =>
    secrets.flatMap(disguises).flatMap((needle) => {
      const at = text.indexOf(needle);
      return at < 0 ? [] : `${place}: ${text.slice(Math.max(0, at - 200), at + 100)}`;
    }),
  );
}

/** Every tag that these calls carried, wherever in their parameters. */
export function tagsSent(calls: Call[]): string {
  const found: unknown[] = [];
  for (const { action, params } of calls) {
    JSON.stringify(params, (key, value) => {
      if (/^tag/i.test(key) || (key === '' && action.includes('Tag'))) found.push(value);
      return value;
    });
  }
  return JSON.stringify(found);
}

/** The bootstrap data in the compressed form in which it went to Secrets Manager. */
export function storedSecrets(calls: Call[]): string[] {
  return calls.flatMap(({ params }) => (params.SecretBinary ? String(params.SecretBinary) : []));
}
