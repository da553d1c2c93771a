/** The direction of a change from one tag to another. */
export type Direction = "up" | "down" | "same" | "unordered";

export interface TagOrder {
  compare(from: string, to: string): Direction;
  /**
   * Tags of different families are never `up` or `down` from each other, which lets a long history be searched by
   * family. Undefined for a tag that has no order against any other, such as a hash or `latest`.
   */
  family(tag: string): string | undefined;
  /**
   * Narrows a search within a family. A tag has a key at each depth from 0, until one is undefined. Two tags whose keys
   * first differ at an odd depth have no order. Nor have two whose keys are all equal, and those compare alike with
   * any third tag.
   */
  key(tag: string, depth: number): string | undefined;
}

/** An order in the terms of Flux's `filterTags` and `policy`. */
export interface PatternOrder {
  pattern?: string;
  extract?: string;
  by: "semver" | "numerical" | "alphabetical";
  descending?: boolean;
}

/** These infer the order of tags alike, and differ in what they make of evidence. */
export type InferredOrder = "auto" | "source" | "built";

export type OrderSpec = InferredOrder | "semver" | "numerical" | "alphabetical" | "none" | PatternOrder;

/** A filter on tags, an order for those that pass and, with `by: semver`, a range. Each part may be absent. */
export interface TagSelection extends Partial<PatternOrder> {
  range?: string;
}
