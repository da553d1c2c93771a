import type { TagOrder } from "./types.ts";

/** Up to this many tags are quicker to compare one by one than to index. */
const FEW = 8;

/** Tags of one family, among which those that may have an order against a given tag are found without trying all. */
export class TagIndex {
  private tags = new Set<string>();
  /** By the order's key at `depth`. Once there are any, `tags` is empty. */
  private children: Map<string, TagIndex> | undefined;
  /** The tags have no more keys to be told apart by. */
  private areAlike = false;

  constructor(
    private readonly order: TagOrder,
    private readonly depth = 0,
  ) {}

  add(tag: string): void {
    if (this.children) {
      const key = this.keyOf(tag) ?? "";
      const child = this.children.get(key) ?? new TagIndex(this.order, this.depth + 1);
      this.children.set(key, child);
      child.add(tag);
    } else if (this.tags.add(tag).size > FEW && !this.areAlike) {
      this.areAlike = this.keyOf(tag) === undefined;
      if (!this.areAlike) this.split();
    }
  }

  delete(tag: string): void {
    this.tags.delete(tag);
    if (!this.children) return;
    const key = this.keyOf(tag) ?? "";
    const child = this.children.get(key);
    child?.delete(tag);
    if (child?.tags.size === 0 && !child.children) this.children.delete(key);
    if (this.children.size === 0) this.children = undefined;
  }

  /**
   * Calls `visit` for groups of tags that compare alike, with one tag of each. It leaves out only tags that are neither
   * above nor below `near`.
   */
  search(near: string | undefined, visit: (sample: string, group: Iterable<string>) => void): void {
    for (const tag of this.tags) {
      visit(tag, this.areAlike ? this.tags : [tag]);
      if (this.areAlike) break;
    }
    if (!this.children) return;
    const key = near === undefined ? undefined : (this.keyOf(near) ?? "");
    if (key !== undefined && this.depth % 2 === 1) this.children.get(key)?.search(near, visit);
    else for (const [other, child] of this.children) child.search(other === key ? near : undefined, visit);
  }

  private keyOf(tag: string): string | undefined {
    return this.order.key(tag, this.depth);
  }

  private split(): void {
    const { tags } = this;
    [this.tags, this.children] = [new Set(), new Map()];
    for (const tag of tags) this.add(tag);
  }
}
