import { createHash } from "node:crypto";

/** Each name has a stream of its own, so one writer's pace does not shift another's choices. */
export function seeded(seed, name) {
  let drawn = 0;
  const below = (limit) => createHash("sha1").update(`${seed} ${name} ${drawn++}`).digest().readUInt32BE() % limit;
  return {
    below,
    percent: (share) => below(100) < share,
    pick: (items) => items[below(items.length)],
    shuffled: (items) =>
      items
        .map((item) => [below(2 ** 32), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}
