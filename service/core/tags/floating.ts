import { sameOrUnordered } from "./text.ts";
import type { Direction, TagOrder } from "./types.ts";

const RANGE = /[\s<>=~^*|,]|(?:^|\.)x(?:$|[.-])/i;
const BRANCH = /^refs\/heads\/|^(?:release|releases|stable|feature|feat|fix|hotfix|bugfix)[/-](?!v?\d+\.\d+\.\d)/i;
/** A git tag with a folder, as in a monorepo, ends in a whole version. */
const PATH_WITHOUT_VERSION = /\/(?!.*\d\.\d+\.\d)/;

const wrapped = new WeakMap<TagOrder, TagOrder>();

function floats(value: string): boolean {
  return RANGE.test(value) || BRANCH.test(value) || PATH_WITHOUT_VERSION.test(value);
}

/** For charts and git refs, whose value may be a range or a branch. Those name no one version, so have no order. */
export function withoutRanges(order: TagOrder): TagOrder {
  const result = wrapped.get(order) ?? {
    compare: (from: string, to: string): Direction =>
      floats(from) || floats(to) ? sameOrUnordered(from, to) : order.compare(from, to),
    family: (tag: string): string | undefined => (floats(tag) ? undefined : order.family(tag)),
    key: order.key,
  };
  wrapped.set(order, result);
  return result;
}
