export const SALVAGE_STATES = ["waiting", "landed", "left-out"] as const;

export type SalvageState = (typeof SALVAGE_STATES)[number];

/** Splits the passing changes of a refused push by what has become of them since. */
export function splitBySalvage<T extends { salvage?: SalvageState }>(
  passing: T[],
): Record<"salvaged" | "waiting" | "heldUp", T[]> {
  return {
    salvaged: passing.filter(({ salvage }) => salvage === "landed"),
    waiting: passing.filter(({ salvage }) => salvage === "waiting"),
    heldUp: passing.filter(({ salvage }) => !salvage || salvage === "left-out"),
  };
}

/** Such as "2 salvaged" and "1 held up". `count` words a number of changes. */
export function salvageNotes(passing: { salvage?: SalvageState }[], count: (changes: number) => string): string[] {
  const { salvaged, waiting, heldUp } = splitBySalvage(passing);
  const lists = Object.entries({ salvaged, "not yet salvaged": waiting, "held up": heldUp });
  return lists.flatMap(([words, { length }]) => (length > 0 ? `${count(length)} ${words}` : []));
}
