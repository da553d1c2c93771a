import type { ReconcileContext } from "./context.ts";
import { labellerOf, recentPushes } from "./github/activity.ts";
import { ROLLBACK_LABEL } from "./github/repo.ts";

/** Something that may land on a branch: a pull request, or a merge queue's group. */
export interface MergeCandidate {
  /** The pull request's number, or the group's head. */
  subject: string;
  head: string;
  base: string;
  /** Where to fetch its head. */
  ref: string;
  /** A pull request's branch, unless that is in a fork. */
  branch?: string;
  pusher: string | undefined;
  /** Who pushed the head to that branch. Looked up only for salvage. */
  headPusher?: string;
  /** Set when it has the rollback label. */
  label?: { by: string | undefined };
  /** For a group, the pull requests in the queue. */
  queued?: string[];
}

const HOUR_MS = 60 * 60_000;
const QUEUE_BRANCH = /^gh-readonly-queue\/(.+)\/pr-(\d+)-[0-9a-f]+$/;

export async function openPulls(round: ReconcileContext): Promise<MergeCandidate[]> {
  const { api, site, notes } = round;
  const { owner, repo } = site;
  const pulls = await api.paginate("GET /repos/{owner}/{repo}/pulls", { owner, repo, state: "open", per_page: 100 });
  const proposals: MergeCandidate[] = [];
  for (const { number, head, base, labels } of pulls) {
    const key = `${number} ${head.sha}`;
    let pusher = await notes.pushers.get(key);
    if (pusher === undefined) {
      const pushes = head.repo?.id === site.id ? await recentPushes(round, head.ref) : [];
      pusher = pushes.find(({ after }) => after === head.sha)?.pusher ?? "";
      // Asked once. Any delivery that still comes is later, and wins.
      await notes.pushers.set(key, pusher, 0);
    }
    const hasLabel = labels.some(({ name }) => name.toLowerCase() === ROLLBACK_LABEL);
    proposals.push({
      subject: String(number),
      head: head.sha,
      base: base.ref,
      ref: `refs/pull/${number}/head`,
      branch: head.repo?.id === site.id ? head.ref : undefined,
      pusher: pusher || undefined,
      label: hasLabel ? { by: await labellerOf(round, number) } : undefined,
    });
  }
  return proposals;
}

/** The groups that may still be in a queue, for when its branches cannot be fetched. */
export async function knownGroups({
  notes,
}: ReconcileContext): Promise<Pick<MergeCandidate, "subject" | "head" | "base">[]> {
  return [...(await notes.groups.all())].flatMap(([head, { base, hasLeft }]) =>
    hasLeft ? [] : [{ subject: head, head, base }],
  );
}

/** Those that were delivered, and those that only the queue's branches show. */
export async function mergeGroups({ notes }: ReconcileContext, tips: Map<string, string>): Promise<MergeCandidate[]> {
  const groups = await notes.groups.all();
  const queue = [...tips].flatMap(([ref, head]) => {
    const [, base, pull] = QUEUE_BRANCH.exec(ref) ?? [];
    return base && pull ? [{ ref, head, base, pull }] : [];
  });
  for (const { head, base, ref } of queue) {
    if (groups.has(head)) continue;
    groups.set(head, { base, ref });
    // A delivery that still comes is later, and wins.
    await notes.groups.set(head, { base, ref }, Date.now() - HOUR_MS);
  }
  for (const [head, group] of groups) {
    if (!group.hasLeft && tips.get(group.ref) !== head && (await notes.checks.get(head))) {
      await notes.groups.set(head, { ...group, hasLeft: true });
    }
  }
  return [...groups]
    .filter(([head, { ref }]) => tips.get(ref) === head)
    .map(([head, { base, ref, pusher }]) => {
      const queued = queue.filter((entry) => entry.base === base).map(({ pull }) => pull);
      return { subject: head, head, base, ref: `refs/heads/${ref}`, pusher, queued };
    });
}
