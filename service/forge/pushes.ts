import { hasAncestor } from "../infra/git/revisions.ts";
import { fetchCommit, type ReconcileContext } from "./context.ts";
import { recentPushes } from "./github/activity.ts";
import type { ForgePush } from "./github/repo.ts";

/** A branch's pushes, by the commit that each went on from. That is empty for the one that made the branch. */
type Trail = Map<string, ForgePush>;

/** Where each branch stood when last seen. `gone` are the commits among them that GitHub no longer has. */
export async function startingPoints(
  round: ReconcileContext,
  tips: Map<string, string>,
): Promise<{ reached: Map<string, string>; gone: string[] }> {
  const { guarded, notes } = round;
  const seen = await notes.branches.get("seen");
  const reached = seen
    ? new Map(seen.flatMap((branch) => (tips.has(branch) ? [[branch, tips.get(branch) ?? ""] as const] : [])))
    : await beforeFirstDelivery(round, tips);
  const gone: string[] = [];
  for (const branch of await guarded.ledgers.store.branches()) {
    const tip = (await guarded.ledgers.get(branch))?.tip;
    if (!tip || !tips.has(branch)) continue;
    reached.set(branch, tip);
    if (!(await fetchCommit(round, tip))) gone.push(tip);
  }
  return { reached, gone };
}

/** In a repository that is new to us, what came before the first push that we heard of is history. */
export async function beforeFirstDelivery(
  round: ReconcileContext,
  tips: Map<string, string>,
): Promise<Map<string, string>> {
  const reached = new Map(tips);
  for (const [branch, trail] of await deliveredTrails(round)) {
    const ends = new Set([...trail.values()].map(({ after }) => after));
    const start = [...trail.keys()].find((before) => !ends.has(before));
    if (start === undefined || !tips.has(branch)) continue;
    if (start === "") reached.delete(branch);
    else if (await fetchCommit(round, start)) reached.set(branch, start);
  }
  return reached;
}

export async function deliveredTrails({ notes }: ReconcileContext): Promise<Map<string, Trail>> {
  const trails = new Map<string, Trail>();
  for (const [key, push] of await notes.pushes.all()) {
    const [branch = "", before = ""] = key.split(" ");
    trails.set(branch, (trails.get(branch) ?? new Map()).set(before, push));
  }
  return trails;
}

/** The push that took the branch on from `old`, if that is known and leads to `tip`. */
export async function pushFrom(
  round: ReconcileContext,
  branch: string,
  old: string | undefined,
  tip: string,
): Promise<ForgePush | undefined> {
  const delivered: Trail = (await deliveredTrails(round)).get(branch) ?? new Map();
  const push = await firstOn(round, delivered, old ?? "", tip);
  if (push) return push;
  const recorded: Trail = new Map((await recentPushes(round, branch)).toReversed().map((it) => [it.before, it]));
  // A branch that was deleted goes on with the push that brought it back.
  const start = recorded.get(old ?? "")?.after === "" ? "" : (old ?? "");
  return firstOn(round, new Map([...delivered, ...recorded]), start, tip);
}

/** A push that a later one forced away still counts, since a force push erases no floor. */
async function firstOn(
  round: ReconcileContext,
  trail: Trail,
  start: string,
  tip: string,
): Promise<ForgePush | undefined> {
  const { repository, path } = round.clone;
  const first = trail.get(start);
  const passed = new Set([start, ""]);
  for (let after = first?.after; first && after !== undefined && !passed.has(after); after = trail.get(after)?.after) {
    passed.add(after);
    const arrives = after === tip || ((await repository.findCommit(after)) && (await hasAncestor(path, tip, after)));
    if (arrives) return (await fetchCommit(round, first.after)) ? first : undefined;
  }
  return undefined;
}
