/** Parts the passing changes of a refused push: what the service took to land itself is not held up. */
export function partSalvaged<T extends { salvaged?: true }>(passing: T[]): { salvaged: T[]; heldUp: T[] } {
  return { salvaged: passing.filter((it) => it.salvaged), heldUp: passing.filter((it) => !it.salvaged) };
}
