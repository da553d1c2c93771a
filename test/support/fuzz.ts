import fc from "fast-check";

export const SEEDED = { seed: 8470, numRuns: 300 };
export const bytes = (maxLength = 200) => fc.uint8Array({ maxLength, size: "max" }).map((it) => Buffer.from(it));
export const cuts = fc.array(fc.nat(), { maxLength: 40, size: "max" });
export const id = fc.stringMatching(/^[0-9a-f]{40}$/);

/** Text that is mostly made of these pieces, so that it gets past a parser's first check. */
export const soup = (...pieces) =>
  fc
    .array(
      fc.oneof({ weight: 6, arbitrary: fc.constantFrom(...pieces) }, fc.string({ unit: "binary", maxLength: 3 })),
      {
        maxLength: 14,
      },
    )
    .map((parts) => parts.join(""));

export function chunked(whole, places) {
  const ends = [...places.map((place) => place % (whole.length + 1)).sort((a, b) => a - b), whole.length];
  return ends.map((end, index) => whole.subarray(ends[index - 1] ?? 0, end));
}

export const edits = fc.array(fc.record({ at: fc.nat(), drop: fc.nat(3), add: bytes(3) }), {
  minLength: 1,
  maxLength: 3,
});

export function mutated(whole, changes) {
  return changes.reduce((data, { at, drop, add }) => {
    const start = at % (data.length + 1);
    return Buffer.concat([data.subarray(0, start), add, data.subarray(start + drop)]);
  }, whole);
}
