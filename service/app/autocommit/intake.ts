import type { Ledger } from "../../core/ledger/ledger.ts";
import { matchesGlobs } from "../../core/policy/glob.ts";
import type { Intake, Policy } from "../../core/policy/types.ts";
import { isAutomation, matchesPusher } from "../../core/policy/writers.ts";
import type { AutoCommitStore, IntakeResult, QueuedUpdates } from "../../infra/store/autocommit-store.ts";
import { idOf } from "../../infra/store/ids.ts";
import type { RepoState } from "../gate/repo-state.ts";
import type { CommitSource } from "../gate/session.ts";
import type { RepoHandle } from "../history/repositories.ts";
import { IntakeBranch, type LocatedPush, locatePush, type PushPart } from "./intake-branch.ts";
import { type IntakeReport, progressAfter } from "./intake-order.ts";
import { positionAt } from "./later-changes.ts";

/** The service's own branches, which are never intake branches. */
export const OWN_BRANCH_PREFIX = "highwater/";

const fromGlobs = new WeakMap<Intake, string[]>();

export function intakesOf({ intake }: Policy, branch: string): Intake[] {
  return intake.filter((entry) => {
    const globs = fromGlobs.get(entry) ?? [entry.from];
    fromGlobs.set(entry, globs);
    return branch !== entry.to && !branch.startsWith(OWN_BRANCH_PREFIX) && matchesGlobs(globs, "branch", branch);
  });
}

export interface IntakeContext {
  source: CommitSource;
  handle: RepoHandle;
  state: RepoState;
  store: AutoCommitStore;
  /** Whether a named push also brings in the pushes before it that were never reported. */
  takesUnreported: boolean;
  /** A guarded branch's tip at a time, where the host knows that better than the ledger. */
  tipAt?(branch: string, time: number): Promise<string | undefined>;
}

/**
 * Queues the updates of one push, unless `by` does not name its pusher. Reports may come late, twice, in any order and
 * to several replicas at once. The push's commits are not needed afterwards.
 */
export async function takeIntakePush(context: IntakeContext, report: IntakeReport): Promise<void> {
  const { source, store } = context;
  for (;;) {
    const seen = await store.intakeProgress(report.branch);
    const push = await locatePush(source, report, seen);
    if (!push) return;
    const result = { ...(await readPush(context, push)), progress: progressAfter(seen, push) };
    if (await store.saveIntakeResult(report.branch, seen, result)) return;
  }
}

async function readPush(context: IntakeContext, push: LocatedPush): Promise<Omit<IntakeResult, "progress">> {
  const { source, handle, state, takesUnreported } = context;
  const result: Omit<IntakeResult, "progress"> = { queued: [], withdrawn: [] };
  // Skip the service's own commits: one intake's target may be another's source, and `by` may match the service.
  if (await handle.ledgers.store.attribution(push.tip)) return result;
  for (const intake of intakesOf(state.policy, push.branch)) {
    // A target with no ledger takes nothing. The updates are still read, so that they are listed as left out.
    const target = (await handle.ledgers.get(intake.to)) ?? state.policyLedger;
    if (!target) continue;
    const branch = new IntakeBranch(source, target, state.policy);
    const unreportedId = (commit: string): string => idOf(push.branch, commit, intake.to, "unreported");
    if (matchesPusher(intake.by, push.pusher)) {
      const queue = async (id: string, part: PushPart): Promise<void> => {
        if (part.updates.length > 0) result.queued.push(await queuedOf(context, { id, intake, target, push }, part));
      };
      for (const part of takesUnreported ? await branch.unreportedBefore(push) : []) {
        await queue(unreportedId(part.commit), part);
      }
      await queue(idOf(push.branch, push.tip, intake.to), await branch.partOf(push));
    } else if (push.isLate && takesUnreported) {
      // A named push may have brought this one in, before it was known whose it is.
      result.withdrawn.push(...(await branch.commitsOf(push)).map(unreportedId));
    }
  }
  if (result.queued.length === 0) return result;
  const writer = { ...push.author, pusher: push.pusher, key: push.key };
  return { ...result, pushedBy: { writer, automation: isAutomation(state.policy, writer), time: push.time } };
}

async function queuedOf(
  { tipAt }: IntakeContext,
  { id, intake, target, push }: { id: string; intake: Intake; target: Ledger; push: LocatedPush },
  { author, base, time, updates }: PushPart,
): Promise<QueuedUpdates> {
  const pushedAt = positionAt(target, base, time, await tipAt?.(intake.to, time));
  return {
    id,
    way: "intake",
    branch: intake.to,
    from: push.branch,
    base,
    writer: { ...author, pusher: push.pusher, key: push.key },
    time,
    // After an outage, the batch also collects the other reports that come late.
    due: (push.isTimeExact ? push.time : Date.now()) + intake.batch,
    updates: updates.map((update) => ({ ...update, pushedAt })),
  };
}
