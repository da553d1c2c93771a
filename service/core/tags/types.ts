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
   * Narrows a search within a family. Two tags whose keys first differ at an odd index are never `up` or `down` from
   * each other. Nor are two with equal keys, and any third tag is `up` or `down` from both of those or from neither.
   */
  keys(tag: string): string[];
}

/** An order in the terms of Flux's `filterTags` and `policy`. */
export interface PatternOrder {
  pattern?: string;
  extract?: string;
  by: "semver" | "numerical" | "alphabetical";
  descending?: boolean;
}

export type OrderSpec = "auto" | "semver" | "numerical" | "alphabetical" | "none" | PatternOrder;

/** A filter on tags, an order for those that pass and, with `by: semver`, a range. Each part may be absent. */
export interface TagSelection extends Partial<PatternOrder> {
  range?: string;
}
