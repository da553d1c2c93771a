import { contains } from "../git/ancestry.ts";
import { askGit } from "../git/run.ts";
import type { Step } from "../history/step.ts";
import { matchesGlobs } from "../policy/glob.ts";
import { isIgnored } from "../policy/settings.ts";
import type { Intake, Policy } from "../policy/types.ts";
import { matchesPusher } from "../policy/writers.ts";
import { idOf } from "../store/ids.ts";
import { addressOf, type LandingNotes, netWishes, type Offer, type SidePush, type Wish } from "./offers.ts";
import type { Workshop } from "./workshop.ts";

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

export function noteSidePush(notes: LandingNotes, push: SidePush): Promise<void> {
  return notes.sidePushes.set(`${push.branch} ${push.old ?? ""} ${push.tip}`, push, push.time);
}

/** Turns the pushes to intake branches into offers. Those by other pushers are passed over, for good. */
export async function takeIn(shop: Workshop): Promise<void> {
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
function nextPush(pushes: Map<string, SidePush>): [string, SidePush] {
  const all = [...pushes];
  const ends = new Set(all.map(([, { branch, tip }]) => `${branch} ${tip}`));
  return (all.find(([, { branch, old }]) => !ends.has(`${branch} ${old}`)) ?? all[0]) as [string, SidePush];
}

/** Whether this is late or repeated news of a push that has been read. A branch that was forced back is not. */
async function isWithin({ clone }: Workshop, { old, tip }: SidePush, taken: string): Promise<boolean> {
  if (tip === taken) return true;
  return old !== taken && (await clone.repository.findCommit(taken)) !== undefined && contains(clone.path, taken, tip);
}

async function offerOf(
  shop: Workshop,
  intake: Intake,
  push: SidePush,
  taken: string | undefined,
): Promise<Offer | undefined> {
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
    leftAt,
    writer,
    time,
    due: time + intake.batch,
    wishes,
  };
}

/**
 * What the branch has changed since it left the target, less what was taken before. Flux goes on from its old branch,
 * so the rest may be long out of date.
 */
async function freshWishes(shop: Workshop, leftAt: string, taken: string | undefined, tip: string): Promise<Wish[]> {
  const { clone, gate } = shop;
  const since = (previous: string): Promise<Step[]> =>
    gate.reader.read(clone.repository, [{ commit: tip, previous, forced: true }], { whole: true });
  if (taken === undefined || !(await clone.repository.findCommit(taken))) return netWishes(await since(leftAt));
  const fresh = await since(taken);
  if ((await contains(clone.path, taken, leftAt)) && (await contains(clone.path, tip, taken))) return netWishes(fresh);
  // The branch was rebuilt or has merged the target, so some of that came from the target.
  const touched = new Set(
    fresh.flatMap(({ changes }) => changes.flatMap(({ after }) => (after ? [addressOf(after)] : []))),
  );
  return netWishes(await since(leftAt)).filter(({ after }) => touched.has(addressOf(after)));
}
