import { addressOf } from "../../core/ledger/ledger.ts";
import type { Step } from "../../core/ledger/step.ts";
import { matchesGlobs } from "../../core/policy/glob.ts";
import { isIgnored } from "../../core/policy/settings.ts";
import type { Intake, Policy } from "../../core/policy/types.ts";
import { matchesPusher } from "../../core/policy/writers.ts";
import { hasAncestor, mergeBase } from "../../infra/git/revisions.ts";
import type { IntakePush, PinUpdate, QueuedUpdates } from "../../infra/store/autocommit-store.ts";
import { idOf } from "../../infra/store/ids.ts";
import type { AutoCommitContext } from "./context.ts";
import { netUpdates } from "./updates.ts";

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

/** Turns the pushes to intake branches into queued updates. Those by pushers that `by` does not name are dropped. */
export async function queueIntakePushes(context: AutoCommitContext): Promise<void> {
  const { store, state, clone, handle, lease } = context;
  const pushes = await store.intakePushes();
  while (pushes.length > 0) {
    const push = nextPush(pushes);
    // This push came after the fetch, and has already scheduled another run.
    if (push.time >= context.fetchedAt) return;
    pushes.splice(pushes.indexOf(push), 1);
    const intakes = intakesOf(state.policy, push.branch);
    const readTip = await store.intakeTip(push.branch);
    const isThere = intakes.length > 0 && (await clone.repository.findCommit(push.tip));
    const isRead = isThere && readTip !== undefined && (await isAlreadyRead(context, push, readTip));
    if (isThere && !isRead) {
      // Skip the service's own commits: one intake's target may be another's source, and `by` may match the service.
      const isOwn = (await handle.ledgers.store.attribution(push.tip)) !== undefined;
      for (const intake of intakes.filter(({ by }) => !isOwn && matchesPusher(by, push.pusher))) {
        const queued = await updatesOf(context, intake, push, push.old === undefined ? undefined : readTip);
        await lease.confirm();
        if (queued) await store.enqueue(queued, push.time);
      }
      await lease.confirm();
      await store.saveIntakeTip(push.branch, push.tip);
    }
    await store.deleteIntakePush(push);
  }
}

/** Reports of pushes can arrive out of order, so a push waits for the one that led to its old tip. */
function nextPush(pushes: IntakePush[]): IntakePush {
  const tips = new Set(pushes.map(({ branch, tip }) => `${branch} ${tip}`));
  return (pushes.find(({ branch, old }) => !tips.has(`${branch} ${old}`)) ?? pushes[0]) as IntakePush;
}

/** Whether this is a late or repeated report of a push already read. A force push to an older commit is neither. */
async function isAlreadyRead(
  { clone }: AutoCommitContext,
  { old, tip }: IntakePush,
  readTip: string,
): Promise<boolean> {
  if (tip === readTip) return true;
  return (
    old !== readTip &&
    (await clone.repository.findCommit(readTip)) !== undefined &&
    hasAncestor(clone.path, readTip, tip)
  );
}

async function updatesOf(
  context: AutoCommitContext,
  intake: Intake,
  push: IntakePush,
  readTip: string | undefined,
): Promise<QueuedUpdates | undefined> {
  const { clone, state, tips, log } = context;
  const target = tips.get(intake.to);
  const base = target && (await mergeBase(clone.path, target, push.tip));
  const commit = await clone.repository.findCommit(push.tip);
  if (!base || !commit) {
    log.warn(
      { repository: context.handle.name, branch: push.branch, target: intake.to },
      "an intake branch shares no history with its target",
    );
    return undefined;
  }
  const updates = (await newUpdates(context, base, readTip, push.tip)).filter(
    ({ after }) => !isIgnored(state.policy, after.file),
  );
  if (updates.length === 0) return undefined;
  const { branch: from, pusher, key, time } = push;
  const writer = { ...commit.author, pusher, key };
  return {
    id: idOf(from, push.tip, intake.to),
    way: "intake",
    branch: intake.to,
    from,
    base,
    writer,
    time,
    due: time + intake.batch,
    updates,
  };
}

/**
 * The branch's changes since it forked from the target, without those read before. Flux keeps pushing to its old
 * branch, so the earlier changes may be long out of date.
 */
async function newUpdates(
  context: AutoCommitContext,
  base: string,
  readTip: string | undefined,
  tip: string,
): Promise<PinUpdate[]> {
  const { clone, reader, state } = context;
  const since = (previous: string): Promise<Step[]> =>
    reader.read(clone.repository, [{ commit: tip, previous, forced: true }], {
      whole: true,
      customPins: state.policy.pins,
    });
  if (readTip === undefined || !(await clone.repository.findCommit(readTip))) return netUpdates(await since(base));
  const fresh = await since(readTip);
  if ((await hasAncestor(clone.path, readTip, base)) && (await hasAncestor(clone.path, tip, readTip)))
    return netUpdates(fresh);
  // The branch was rebuilt or has merged the target, so `fresh` includes the target's own changes.
  const touched = new Set(
    fresh.flatMap(({ changes }) => changes.flatMap(({ after }) => (after ? [addressOf(after)] : []))),
  );
  return netUpdates(await since(base)).filter(({ after }) => touched.has(addressOf(after)));
}
