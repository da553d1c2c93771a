/** A merge may have a hook's decision as well, which would otherwise read as the same change made twice. */
export function checkNote({ pullRequest }: { pullRequest: number | null }): string {
  return pullRequest === null ? "check" : `check of #${pullRequest}`;
}
