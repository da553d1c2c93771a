/** A file or a named document that left a path, or arrived at one. */
export interface Movable {
  path: string;
  /** Equal for equal content. */
  content: string;
  /** It can only have become something with which it has one of these in common. */
  ties: Set<string>;
  /** Its pins' versions. */
  values: Set<string>;
}

/** A clue that more candidates share tells nothing, and following it would take quadratic time. */
const MAX_CANDIDATES = 16;

/** Pairs what left with what arrived, the likeliest first. */
export function matchMoves<T extends Movable>(left: T[], arrived: T[]): [T, T][] {
  if (left.length === 0 || arrived.length === 0) return [];
  const byTie = indexBy(arrived, (item) => item.ties);
  const byClue = indexBy(arrived, cluesOf);
  const words = new Map([...left, ...arrived].map((item) => [item, wordsOf(item.path)]));
  const ranked = left.flatMap((from) => {
    const groups = [...[...from.ties].map((tie) => byTie.get(tie)), ...cluesOf(from).map((clue) => byClue.get(clue))];
    const candidates = new Set(groups.flatMap((group) => (group && group.length <= MAX_CANDIDATES ? group : [])));
    return [...candidates]
      .map((to) => ({ from, to, score: scoreOf(from, to, likeness(words.get(from), words.get(to))) }))
      .filter(({ score }) => score.tied > 0);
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

  // Crowds that nothing tells apart keep their order.
  for (const keysOf of [(item: T): string[] => [item.content], (item: T): string[] => [...item.ties]]) {
    const queues = indexBy(arrived.filter((item) => !taken.has(item)).reverse(), keysOf);
    for (const from of left) {
      for (const queue of keysOf(from).map((key) => queues.get(key) ?? [])) {
        while (queue.length > 0 && !taken.has(from)) take(from, queue.pop());
      }
    }
  }
  return moves;
}

interface Score {
  /** A whole directory moved: twins keep their own history, even if one now holds what the other held. */
  tail: number;
  identical: number;
  tied: number;
  path: number;
  values: number;
}

function scoreOf(from: Movable, to: Movable, path: number): Score {
  const tied = shared(from.ties, to.ties);
  const tails = new Set(tailsOf(from.path));
  const tail = tailsOf(to.path).filter((candidate) => tails.has(candidate)).length;
  const identical = Number(from.content === to.content);
  const alike = tied * 2 >= Math.max(from.ties.size, to.ties.size);
  return { tail: alike ? tail : 0, identical, tied, path, values: likeness(from.values, to.values) };
}

function compareScores(a: Score, b: Score): number {
  return a.tail - b.tail || a.identical - b.identical || a.tied - b.tied || a.path - b.path || a.values - b.values;
}

/** Ways to find a candidate among many with the same ties. */
function cluesOf(item: Movable): string[] {
  const [tie] = item.ties;
  const parts = [...wordsOf(item.path), ...tailsOf(item.path)];
  return [item.content, ...parts.flatMap((part) => [`${tie}\0${part}`, `${item.content}\0${part}`])];
}

/** `a/b/c` has the tails `b/c` and `a/b/c`. */
function tailsOf(path: string): string[] {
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

function likeness(a = new Set<string>(), b = new Set<string>()): number {
  return shared(a, b) / Math.max(1, a.size + b.size);
}

function indexBy<T>(items: T[], keysOf: (item: T) => Iterable<string>): Map<string, T[]> {
  const index = new Map<string, T[]>();
  for (const item of items) {
    for (const key of keysOf(item)) index.get(key)?.push(item) ?? index.set(key, [item]);
  }
  return index;
}
