import type { Direction } from "../tags/types.ts";

interface Node {
  id: string;
  parents: Node[];
  /** Higher than that of each ancestor. */
  depth: number;
  isOnDefault: boolean;
  /** Another commit whose id starts with the same digits. */
  next: Node | undefined;
  /** The last ancestor that was searched for from here, and whether it is one. A rollback asks that of each past value. */
  searchedFor: Node | undefined;
  isFound: boolean;
}

export type FoundCommit = Readonly<Pick<Node, "id" | "isOnDefault">>;

/** The first seven digits as a number. This runs for each commit, and `parseInt` would need a new string. */
function prefixOf(hash: string): number {
  let prefix = 0;
  for (let at = 0; at < 7; at++) {
    const code = hash.charCodeAt(at);
    prefix = prefix * 16 + (code < 97 ? code - 48 : code - 87);
  }
  return prefix;
}

/** The commits of one repository and their parents. It only grows, so rewriting a branch takes no order away. */
export class CommitGraph {
  /** Rises whenever an answer of `watch` may have changed. */
  revision = 0;
  private readonly byPrefix = new Map<number, Node>();
  private readonly watched = new Set<number>();

  get isEmpty(): boolean {
    return this.byPrefix.size === 0;
  }

  has(id: string): boolean {
    return this.nodeOf(id) !== undefined;
  }

  /** Parents must be added first. Any that are not count as missing. */
  add(id: string, parentIds: string[]): void {
    if (this.has(id)) return;
    const found = parentIds.map((parent) => this.nodeOf(parent));
    // A filtered array has room to spare, which adds up.
    const parents = found.includes(undefined) ? found.filter((it) => it !== undefined) : (found as Node[]);
    const depth = parents.reduce((deepest, parent) => Math.max(deepest, parent.depth), 0) + 1;
    const prefix = prefixOf(id);
    const next = this.byPrefix.get(prefix);
    this.byPrefix.set(prefix, { id, parents, depth, isOnDefault: false, next, searchedFor: undefined, isFound: false });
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
    if (a.depth < b.depth) return descends(b, a) ? "up" : "unordered";
    return descends(a, b) ? "down" : "unordered";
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
}

function descends(descendant: Node, ancestor: Node): boolean {
  const path = [descendant];
  while (path.length > 0) {
    const node = path[path.length - 1] as Node;
    if (node === ancestor || (node.searchedFor === ancestor && node.isFound)) {
      for (const passed of path) noteSearch(passed, ancestor, true);
      return true;
    }
    const next = node.parents.find((it) => it.depth >= ancestor.depth && (it.searchedFor !== ancestor || it.isFound));
    if (next) path.push(next);
    else noteSearch(path.pop() as Node, ancestor, false);
  }
  return false;
}

function noteSearch(node: Node, ancestor: Node, isFound: boolean): void {
  node.searchedFor = ancestor;
  node.isFound = isFound;
}
