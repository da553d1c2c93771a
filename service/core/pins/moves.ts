/** A file or named document that was removed from a path or added at one, and so may have moved. */
export interface Movable {
  path: string;
  /** Equal for equal content. */
  content: string;
  /** Two items can be a move only if they share one of these keys. */
  matchKeys: Set<string>;
  /** Its pins' versions. */
  values: Set<string>;
}

/** A key shared by more candidates than this identifies nothing, and scoring them all would take quadratic time. */
const MAX_CANDIDATES = 16;

/** Pairs removed items with added ones, the best matches first. */
export function matchMoves<T extends Movable>(removed: T[], added: T[]): [T, T][] {
  if (removed.length === 0 || added.length === 0) return [];
  const byMatchKey = indexBy(added, (item) => item.matchKeys);
  const byNarrowKey = indexBy(added, narrowKeysOf);
  const words = new Map([...removed, ...added].map((item) => [item, wordsOf(item.path)]));
  const ranked = removed.flatMap((from) => {
    const groups = [
      ...[...from.matchKeys].map((matchKey) => byMatchKey.get(matchKey)),
      ...narrowKeysOf(from).map((key) => byNarrowKey.get(key)),
    ];
    const candidates = new Set(groups.flatMap((group) => (group && group.length <= MAX_CANDIDATES ? group : [])));
    return [...candidates]
      .map((to) => ({ from, to, score: scoreOf(from, to, similarity(words.get(from), words.get(to))) }))
      .filter(({ score }) => score.sharedKeys > 0);
  });
  ranked.sort((a, b) => compareScores(b.score, a.score));

  const moves: [T, T][] = [];
  const taken = new Set<T>();
  const take = (from: T, to: T | undefined): void => {
    if (!to || taken.has(from) || taken.has(to)) return;
    taken.add(from).add(to);
    moves.push([from, to]);
  };
  for (const { from, to } of ranked) take(from, to);

  // Pair the rest, which nothing tells apart, in their original order.
  for (const keysOf of [(item: T): string[] => [item.content], (item: T): string[] => [...item.matchKeys]]) {
    const queues = indexBy(added.filter((item) => !taken.has(item)).reverse(), keysOf);
    for (const from of removed) {
      for (const queue of keysOf(from).map((key) => queues.get(key) ?? [])) {
        while (queue.length > 0 && !taken.has(from)) take(from, queue.pop());
      }
    }
  }
  return moves;
}

interface Score {
  /** Ranks first, so that when a directory moves, similar files keep their own history even if their contents swap. */
  pathSuffix: number;
  identical: number;
  sharedKeys: number;
  path: number;
  values: number;
}

function scoreOf(from: Movable, to: Movable, path: number): Score {
  const sharedKeys = shared(from.matchKeys, to.matchKeys);
  const suffixes = new Set(pathSuffixesOf(from.path));
  const pathSuffix = pathSuffixesOf(to.path).filter((candidate) => suffixes.has(candidate)).length;
  const identical = Number(from.content === to.content);
  const alike = sharedKeys * 2 >= Math.max(from.matchKeys.size, to.matchKeys.size);
  return {
    pathSuffix: alike ? pathSuffix : 0,
    identical,
    sharedKeys,
    path,
    values: similarity(from.values, to.values),
  };
}

function compareScores(a: Score, b: Score): number {
  return (
    a.pathSuffix - b.pathSuffix ||
    a.identical - b.identical ||
    a.sharedKeys - b.sharedKeys ||
    a.path - b.path ||
    a.values - b.values
  );
}

/** Narrower keys, to find a candidate when many share the same match keys. */
function narrowKeysOf(item: Movable): string[] {
  const [matchKey] = item.matchKeys;
  const parts = [...wordsOf(item.path), ...pathSuffixesOf(item.path)];
  return [item.content, ...parts.flatMap((part) => [`${matchKey}\0${part}`, `${item.content}\0${part}`])];
}

/** `a/b/c` has the suffixes `b/c` and `a/b/c`. */
function pathSuffixesOf(path: string): string[] {
  const segments = path.split("/").slice(-8);
  return segments.slice(0, -1).map((_, index) => segments.slice(index).join("/"));
}

function wordsOf(path: string): Set<string> {
  return new Set(path.split(/[/._-]+/));
}

function shared(a: Set<string>, b: Set<string>): number {
  if (a.size > b.size) return shared(b, a);
  let count = 0;
  for (const item of a) if (b.has(item)) count++;
  return count;
}

function similarity(a = new Set<string>(), b = new Set<string>()): number {
  return shared(a, b) / Math.max(1, a.size + b.size);
}

function indexBy<T>(items: T[], keysOf: (item: T) => Iterable<string>): Map<string, T[]> {
  const index = new Map<string, T[]>();
  for (const item of items) {
    for (const key of keysOf(item)) index.get(key)?.push(item) ?? index.set(key, [item]);
  }
  return index;
}
