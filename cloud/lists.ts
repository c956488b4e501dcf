/** Whatever the order, and however often a member is repeated. */
export function sameMembers(a: string[] = [], b: string[] = []): boolean {
  return a.every((item) => b.includes(item)) && b.every((item) => a.includes(item));
}
