const boundaryHeader = /^Content-Type:\s*multipart\/[^;\n]*;\s*boundary="?([^"\r\n]+)/im;
const nodeConfigHeader = /^Content-Type:\s*application\/node\.eks\.aws/im;

function headersOf(entity: string): string {
  return entity.split(/\r?\n\r?\n/, 1)[0] ?? '';
}

/**
 * The NodeConfig parts of MIME user data, each with its headers. nodeadm reads them from the instance metadata itself,
 * before cloud-init runs, so they cannot wait behind a boot stub.
 */
export function nodeConfigParts(bootstrapData: Buffer): string[] {
  const text = bootstrapData.toString();
  const boundary = boundaryHeader.exec(headersOf(text))?.[1];
  const parts = boundary ? text.split(`\n--${boundary}`).slice(1) : [];
  return parts.map((part) => part.replace(/^.*\r?\n/, '')).filter((part) => nodeConfigHeader.test(headersOf(part)));
}
