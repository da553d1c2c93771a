import type { Direction } from "../tags/types.ts";

interface Node {
  id: string;
  parents: Node[];
  /** Higher than that of each ancestor. */
  depth: number;
  isOnDefault: boolean;
  /** Another commit whose id starts with the same digits. */
  next: Node | undefined;
}

export type FoundCommit = Readonly<Pick<Node, "id" | "isOnDefault">>;

function prefixOf(hash: string): number {
  return Number.parseInt(hash.slice(0, 7), 16);
}

/** The commits of one repository and their parents. It only grows, so rewriting a branch takes no order away. */
export class CommitGraph {
  /** Rises whenever an answer of `watch` may have changed. */
  revision = 0;
  private readonly byPrefix = new Map<number, Node>();
  private readonly watched = new Set<number>();
  /** Which commits descend from the last one that was searched for. A rollback asks that of each past value. */
  private searched: { ancestor: Node; reaches: Map<Node, boolean> } | undefined;

  get isEmpty(): boolean {
    return this.byPrefix.size === 0;
  }

  has(id: string): boolean {
    return this.nodeOf(id) !== undefined;
  }

  /** Parents must be added first. Any that are not count as missing. */
  add(id: string, parentIds: string[]): void {
    if (this.has(id)) return;
    const parents = parentIds.flatMap((parent) => this.nodeOf(parent) ?? []);
    const depth = parents.reduce((deepest, parent) => Math.max(deepest, parent.depth), 0) + 1;
    const prefix = prefixOf(id);
    this.byPrefix.set(prefix, { id, parents, depth, isOnDefault: false, next: this.byPrefix.get(prefix) });
    if (this.watched.delete(prefix)) this.revision++;
  }

  /** Notes that the default branch is, or was, at this commit. */
  markDefault(tip: string): void {
    const open = [this.nodeOf(tip)];
    for (let node = open.pop(); node; node = open.pop()) {
      if (node.isOnDefault) continue;
      node.isOnDefault = true;
      if (this.watched.size > 0 && this.watched.delete(prefixOf(node.id))) this.revision++;
      open.push(...node.parents);
    }
  }

  clear(): void {
    this.byPrefix.clear();
    this.searched = undefined;
    this.revision++;
  }

  /** The commits whose id starts with a hash of at least seven digits. */
  find(hash: string): FoundCommit[] {
    const found: Node[] = [];
    for (let node = this.byPrefix.get(prefixOf(hash)); node; node = node.next) {
      if (node.id.startsWith(hash)) found.push(node);
    }
    return found;
  }

  /** Like `find`, for an answer that will be kept. */
  watch(hash: string): FoundCommit[] {
    const found = this.find(hash);
    if (!found[0]?.isOnDefault) this.watched.add(prefixOf(hash));
    return found;
  }

  /** Undefined if it lacks either commit. */
  ancestry(from: string, to: string): Direction | undefined {
    const [a, b] = [this.nodeOf(from), this.nodeOf(to)];
    if (!a || !b) return undefined;
    if (a === b) return "same";
    if (a.depth < b.depth) return this.descends(b, a) ? "up" : "unordered";
    return this.descends(a, b) ? "down" : "unordered";
  }

  /** As `git rev-list --count ANCESTOR..DESCENDANT`. */
  distance(ancestor: string, descendant: string): number | undefined {
    const [base, tip] = [this.nodeOf(ancestor), this.nodeOf(descendant)];
    if (!base || !tip) return undefined;
    // Going down by depth, a commit is known to be shared or not by the time it is reached.
    const levels = new Map<number, Map<Node, boolean>>();
    let [count, unshared] = [0, 0];
    const reach = (node: Node, isShared: boolean): void => {
      const level = levels.get(node.depth) ?? new Map<Node, boolean>();
      const before = level.get(node);
      if (before) return;
      unshared += Number(!isShared) - Number(before === false);
      levels.set(node.depth, level.set(node, isShared));
    };
    reach(tip, false);
    reach(base, true);
    for (let depth = Math.max(tip.depth, base.depth); unshared > 0; levels.delete(depth--)) {
      for (const [node, isShared] of levels.get(depth) ?? []) {
        if (!isShared) [count, unshared] = [count + 1, unshared - 1];
        for (const parent of node.parents) reach(parent, isShared);
      }
    }
    return count;
  }

  private nodeOf(id: string): Node | undefined {
    let node = this.byPrefix.get(prefixOf(id));
    while (node && node.id !== id) node = node.next;
    return node;
  }

  private descends(descendant: Node, ancestor: Node): boolean {
    if (this.searched?.ancestor !== ancestor) this.searched = { ancestor, reaches: new Map([[ancestor, true]]) };
    const { reaches } = this.searched;
    const path = [descendant];
    for (let node = path.at(-1); node; node = path.at(-1)) {
      if (reaches.get(node)) {
        for (const passed of path) reaches.set(passed, true);
        return true;
      }
      const next = node.parents.find((parent) => parent.depth >= ancestor.depth && reaches.get(parent) !== false);
      if (next) path.push(next);
      else reaches.set(path.pop() ?? node, false);
    }
    return false;
  }
}
