import { hasAncestor } from "../infra/git/revisions.ts";
import type { ForgePush } from "../infra/store/forge-store.ts";
import { fetchCommit, type ReconcileContext } from "./context.ts";

/** A branch's pushes, keyed by the tip before each. The key is empty for the push that created the branch. */
type PushChain = Map<string, ForgePush>;

/** Returns each branch's tip when last seen. `gone` lists those tips that the forge no longer has. */
export async function startingPoints(
  context: ReconcileContext,
  tips: Map<string, string>,
): Promise<{ reached: Map<string, string>; gone: string[] }> {
  const { handle, store } = context;
  const { branches: seen } = await store.progress();
  const reached = seen
    ? new Map(seen.flatMap((branch) => (tips.has(branch) ? [[branch, tips.get(branch) ?? ""] as const] : [])))
    : await tipsBeforeFirstWebhook(context, tips);
  const gone: string[] = [];
  for (const branch of await handle.ledgers.store.branches()) {
    const tip = (await handle.ledgers.get(branch))?.tip;
    if (!tip || !tips.has(branch)) continue;
    reached.set(branch, tip);
    if (!(await fetchCommit(context, tip))) gone.push(tip);
  }
  return { reached, gone };
}

/**
 * For a new repository: each branch's tip before the first push that a webhook reported. Older commits are not judged.
 */
export async function tipsBeforeFirstWebhook(
  context: ReconcileContext,
  tips: Map<string, string>,
): Promise<Map<string, string>> {
  const reached = new Map(tips);
  for (const [branch, chain] of await reportedChains(context)) {
    const ends = new Set([...chain.values()].map(({ after }) => after));
    const start = [...chain.keys()].find((before) => !ends.has(before));
    if (start === undefined || !tips.has(branch)) continue;
    if (start === "") reached.delete(branch);
    else if (await fetchCommit(context, start)) reached.set(branch, start);
  }
  return reached;
}

/** The pushes that webhooks reported, by branch. */
async function reportedChains({ store }: ReconcileContext): Promise<Map<string, PushChain>> {
  const chains = new Map<string, PushChain>();
  for (const { branch, ...push } of await store.pushes()) {
    chains.set(branch, (chains.get(branch) ?? new Map()).set(push.before, push));
  }
  return chains;
}

/** The pushes to a branch that webhooks reported, newest first. */
export async function reportedPushes({ store }: ReconcileContext, branch: string): Promise<ForgePush[]> {
  return (await store.pushes(branch)).reverse();
}

/** The push that moved the branch from `old`, if that is known and leads to `tip`. */
export async function pushFrom(
  context: ReconcileContext,
  branch: string,
  old: string | undefined,
  tip: string,
): Promise<ForgePush | undefined> {
  const reported: PushChain = (await reportedChains(context)).get(branch) ?? new Map();
  const push = await firstPushTowards(context, reported, old ?? "", tip);
  if (push) return push;
  const recorded: PushChain = new Map(
    (await context.forge.recentPushes(branch)).toReversed().map((it) => [it.before, it]),
  );
  // A branch that was deleted continues with the push that brought it back.
  const start = recorded.get(old ?? "")?.after === "" ? "" : (old ?? "");
  return firstPushTowards(context, new Map([...reported, ...recorded]), start, tip);
}

/**
 * The first push from `start`, if the chain leads to `tip`. It may have been force-pushed away: its floors still count.
 */
async function firstPushTowards(
  context: ReconcileContext,
  chain: PushChain,
  start: string,
  tip: string,
): Promise<ForgePush | undefined> {
  const { repository, path } = context.clone;
  const first = chain.get(start);
  const passed = new Set([start, ""]);
  for (let after = first?.after; first && after !== undefined && !passed.has(after); after = chain.get(after)?.after) {
    passed.add(after);
    const arrives = after === tip || ((await repository.findCommit(after)) && (await hasAncestor(path, tip, after)));
    if (arrives) return (await fetchCommit(context, first.after)) ? first : undefined;
  }
  return undefined;
}
