import type { Step } from "../../core/ledger/step.ts";
import { matchesGlobs } from "../../core/policy/glob.ts";
import { isIgnored } from "../../core/policy/settings.ts";
import type { Intake, Policy } from "../../core/policy/types.ts";
import { matchesPusher } from "../../core/policy/writers.ts";
import { hasAncestor } from "../../infra/git/revisions.ts";
import { askGit } from "../../infra/git/run.ts";
import { idOf } from "../../infra/store/ids.ts";
import type { AutoCommitContext } from "./context.ts";
import {
  addressOf,
  type IntakePush,
  type LandingNotes,
  netUpdates,
  type PinUpdate,
  type QueuedUpdates,
} from "./updates.ts";

/** The service's own branches, which it never takes in. */
export const OWN_BRANCH_PREFIX = "highwater/";

const fromGlobs = new WeakMap<Intake, string[]>();

export function intakesOf({ intake }: Policy, branch: string): Intake[] {
  return intake.filter((entry) => {
    const globs = fromGlobs.get(entry) ?? [entry.from];
    fromGlobs.set(entry, globs);
    return branch !== entry.to && !branch.startsWith(OWN_BRANCH_PREFIX) && matchesGlobs(globs, "branch", branch);
  });
}

export function noteSidePush(notes: LandingNotes, push: IntakePush): Promise<void> {
  return notes.sidePushes.set(`${push.branch} ${push.old ?? ""} ${push.tip}`, push, push.time);
}

/** Turns the pushes to intake branches into offers. Those by other pushers are passed over, for good. */
export async function queueIntakePushes(shop: AutoCommitContext): Promise<void> {
  const { notes, known, clone } = shop;
  const pushes = await notes.sidePushes.all();
  while (pushes.size > 0) {
    const [key, push] = nextPush(pushes);
    // It came after the fetch. The job has been asked to run again.
    if (push.time >= shop.fetchedAt) return;
    pushes.delete(key);
    const intakes = intakesOf(known.policy, push.branch);
    const taken = await notes.taken.get(push.branch);
    const isThere = intakes.length > 0 && (await clone.repository.findCommit(push.tip));
    const isRead = isThere && taken !== undefined && (await isWithin(shop, push, taken));
    if (isThere && !isRead) {
      // One intake's target may be another's source, and the policy may name the service's account.
      const isOwn = (await shop.guarded.ledgers.store.attributions.get(push.tip)) !== undefined;
      for (const intake of intakes.filter(({ by }) => !isOwn && matchesPusher(by, push.pusher))) {
        const offer = await offerOf(shop, intake, push, push.old === undefined ? undefined : taken);
        if (offer) await notes.offers.set(offer.id, offer, push.time);
      }
      await notes.taken.set(push.branch, push.tip);
    }
    await notes.sidePushes.delete(key);
  }
}

/** News of pushes can arrive out of order. One that another leads up to waits for that. */
function nextPush(pushes: Map<string, IntakePush>): [string, IntakePush] {
  const all = [...pushes];
  const ends = new Set(all.map(([, { branch, tip }]) => `${branch} ${tip}`));
  return (all.find(([, { branch, old }]) => !ends.has(`${branch} ${old}`)) ?? all[0]) as [string, IntakePush];
}

/** Whether this is late or repeated news of a push that has been read. A branch that was forced back is not. */
async function isWithin({ clone }: AutoCommitContext, { old, tip }: IntakePush, taken: string): Promise<boolean> {
  if (tip === taken) return true;
  return (
    old !== taken && (await clone.repository.findCommit(taken)) !== undefined && hasAncestor(clone.path, taken, tip)
  );
}

async function offerOf(
  shop: AutoCommitContext,
  intake: Intake,
  push: IntakePush,
  taken: string | undefined,
): Promise<QueuedUpdates | undefined> {
  const { clone, known, tips, gate } = shop;
  const target = tips.get(intake.to);
  const leftAt = target && (await askGit(clone.path, ["merge-base", target, push.tip]));
  const commit = await clone.repository.findCommit(push.tip);
  if (!leftAt || !commit) {
    gate.log.warn(
      { repository: shop.guarded.name, branch: push.branch, target: intake.to },
      "an intake branch shares no history with its target",
    );
    return undefined;
  }
  const wishes = (await freshWishes(shop, leftAt, taken, push.tip)).filter(
    ({ after }) => !isIgnored(known.policy, after.file),
  );
  if (wishes.length === 0) return undefined;
  const { branch: from, pusher, key, time } = push;
  const writer = { ...commit.author, pusher, key };
  return {
    id: idOf(from, push.tip, intake.to),
    way: "intake",
    branch: intake.to,
    from,
    base: leftAt,
    writer,
    time,
    due: time + intake.batch,
    updates: wishes,
  };
}

/**
 * What the branch has changed since it left the target, less what was taken before. Flux goes on from its old branch,
 * so the rest may be long out of date.
 */
async function freshWishes(
  shop: AutoCommitContext,
  leftAt: string,
  taken: string | undefined,
  tip: string,
): Promise<PinUpdate[]> {
  const { clone, gate } = shop;
  const since = (previous: string): Promise<Step[]> =>
    gate.reader.read(clone.repository, [{ commit: tip, previous, forced: true }], { whole: true });
  if (taken === undefined || !(await clone.repository.findCommit(taken))) return netUpdates(await since(leftAt));
  const fresh = await since(taken);
  if ((await hasAncestor(clone.path, taken, leftAt)) && (await hasAncestor(clone.path, tip, taken)))
    return netUpdates(fresh);
  // The branch was rebuilt or has merged the target, so some of that came from the target.
  const touched = new Set(
    fresh.flatMap(({ changes }) => changes.flatMap(({ after }) => (after ? [addressOf(after)] : []))),
  );
  return netUpdates(await since(leftAt)).filter(({ after }) => touched.has(addressOf(after)));
}
