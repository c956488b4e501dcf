function toPattern(glob: string): string {
  return glob.replace(/\\(.)|([*?])|[^\w]/gs, (character, escaped?: string, wildcard?: string) => {
    if (wildcard) return wildcard === '*' ? '.*' : '.?';
    return `\\u${(escaped ?? character).charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}

/** Matches as EC2 filter values do: `*` is any text, `?` zero or one character, and a backslash escapes. */
export function matcher(globs: string[]): (value: string) => boolean {
  const isPattern = (glob: string): boolean => /[*?\\]/.test(glob);
  const literals = new Set(globs.filter((glob) => !isPattern(glob)));
  const patterns = globs.filter(isPattern).map((glob) => new RegExp(`^${toPattern(glob)}$`, 's'));
  return (value) => literals.has(value) || patterns.some((pattern) => pattern.test(value));
}
