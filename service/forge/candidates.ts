import type { MergeCandidate, ReconcileContext } from "./context.ts";
import type { Forge, PullRequest } from "./forge.ts";
import { findLabel } from "./label.ts";

export function pullRef(pull: number): string {
  return `refs/pull/${pull}/head`;
}

/** Undefined for a merge group, whose subject is a commit id. */
export function pullNumberOf(subject: string): number | undefined {
  return /^\d{1,15}$/.test(subject) ? Number(subject) : undefined;
}

async function recordedPusher(forge: Forge, { branch, head }: PullRequest): Promise<string | undefined> {
  const pushes = branch === undefined ? [] : await forge.recentPushes(branch);
  return pushes.find(({ after }) => after === head)?.pusher;
}

export async function openPulls(context: ReconcileContext): Promise<MergeCandidate[]> {
  const { forge, store } = context;
  const pulls = await forge.openPullRequests();
  const candidates = new Map<number, MergeCandidate>();
  for (const pull of pulls) {
    const { number, hookId, head, base, branch, hasRollbackLabel } = pull;
    let { sender } = await store.pullHead(number, head);
    if (sender === undefined) {
      sender = (await forge.headSender?.(number, head)) ?? (await recordedPusher(forge, pull)) ?? "";
      // Saved so that it is looked up only once. The time 0 lets a late webhook replace it.
      await store.saveSender(number, head, sender, 0);
    }
    candidates.set(number, {
      subject: String(number),
      hookId,
      head,
      base,
      ref: pullRef(number),
      branch,
      pusher: sender || undefined,
      label: hasRollbackLabel ? await findLabel(context, pull) : undefined,
    });
  }
  const candidatesOf = (numbers: number[]): MergeCandidate[] => numbers.flatMap((it) => candidates.get(it) ?? []);
  return pulls.flatMap(({ number, below }) =>
    candidatesOf([number]).map((it) => (below ? { ...it, below: candidatesOf(below) } : it)),
  );
}

/** The stored merge groups that may still be queued. Used when the queue's branches cannot be fetched. */
export async function storedGroups({
  store,
}: ReconcileContext): Promise<Pick<MergeCandidate, "subject" | "head" | "base">[]> {
  return (await store.groups()).flatMap(({ head, base, hasLeft }) => (hasLeft ? [] : [{ subject: head, head, base }]));
}

/** The merge groups that are queued now, whether a webhook reported them or only the queue's branches show them. */
export async function mergeGroups(
  { forge, store }: ReconcileContext,
  tips: Map<string, string>,
): Promise<MergeCandidate[]> {
  const groups = await store.groups();
  const entries = [...tips].flatMap(([ref, head]) => {
    const entry = forge.queue?.entryOf(ref);
    return entry ? [{ ref, head, ...entry }] : [];
  });
  for (const { head, base, ref } of entries) {
    if (groups.some((group) => group.head === head)) continue;
    groups.push({ head, base, ref });
    await store.saveGroup({ head, base, ref });
  }
  for (const group of groups) {
    if (!group.hasLeft && tips.get(group.ref) !== group.head && (await store.check(group.head))) {
      await store.saveGroup({ ...group, hasLeft: true });
    }
  }
  return groups
    .filter(({ head, ref }) => tips.get(ref) === head)
    .map(({ head, base, ref, pusher }) => {
      const queued = entries
        .filter((entry) => entry.base === base)
        .map((entry) => ({ subject: String(entry.pull), commit: entry.head }));
      return { subject: head, head, base, ref: `refs/heads/${ref}`, pusher, queued };
    });
}
