import { findTarget, plainPath, targetMatcher } from "../../core/actions/target.ts";
import type { Lock } from "../../core/actions/types.ts";
import { UserError } from "../../core/errors.ts";
import { counted } from "../../core/format/text.ts";
import { isLockedBy } from "../../core/rules/lock.ts";
import { idOf } from "../../infra/store/ids.ts";
import type { ActionRequest } from "../queries/schemas/actions.ts";
import { type ActionPlan, endAfter, onBranch, type Situation, untilText } from "./plan.ts";
import { type BranchPin, pinsOn, targetedPins } from "./targeted-pins.ts";

const FILES_NAMED = 3;

/** Locking a target again changes its lock's reason and end. */
export function planLock({ state, standing, by, time }: Situation, request: ActionRequest<"lock">): ActionPlan {
  const { branch, reason } = request;
  const { target, pins } = targetedPins(state, request);
  const id = idOf("lock", branch, plainPath(target.name));
  const earlier = standing.find((it) => it.id === id);
  const until = endAfter(time, request.for);
  const lock: Lock = {
    kind: "lock",
    id,
    branch,
    target,
    by,
    reason,
    time,
    until,
    since: earlier?.kind === "lock" ? earlier.since : time,
  };
  const files = [...new Set(pins.map(({ event }) => event.pin.file))].sort();
  const more = files.length > FILES_NAMED ? ` and ${counted(files.length - FILES_NAMED, "more file")}` : "";
  const covered = `It covers ${counted(pins.length, "pin")}, in ${files.slice(0, FILES_NAMED).join(", ")}${more}.`;
  const replaced = earlier ? [`It replaces the lock that ${earlier.by} set ${untilText(earlier.until)}.`] : [];
  return {
    save: [lock],
    branch,
    done: `locked ${target.name}${onBranch(branch)} ${untilText(until)}`,
    notes: [covered, ...replaced],
  };
}

/** Ends the lock of that name. With none, it ends those whose pins all lie within the target. */
export function planUnlock(
  { state, standing }: Situation,
  { target: name, branch }: ActionRequest<"unlock">,
): ActionPlan {
  const all = standing.filter((it) => it.kind === "lock");
  const locks = all.filter((it) => branch === undefined || it.branch === branch);
  const pins = pinsOn(state, undefined);
  const lockedBy = (lock: Lock): BranchPin[] =>
    pins.filter((it) => (lock.branch ?? it.branch) === it.branch && isLockedBy(lock, it.event));
  const target = findTarget(
    pins.map(({ event }) => event.pin),
    name,
  );
  const isTargeted = target ? targetMatcher(target) : () => false;
  const isWithin = (lock: Lock): boolean => {
    const own = lockedBy(lock);
    return own.length > 0 && own.every(({ event }) => isTargeted(event.pin));
  };
  const named = locks.filter((it) => plainPath(it.target.name) === plainPath(name));
  const ended = named.length > 0 ? named : locks.filter(isWithin);
  if (ended.length === 0) {
    const others = all.length > 0 ? `A lock ends as a whole. These are locked: ${namesOf(all)}.` : "Nothing is locked.";
    throw new UserError(`There is no lock on "${name}"${onBranch(branch)}. ${others}`);
  }
  const freed = new Set(ended.flatMap(lockedBy));
  const left = all.filter((lock) => !ended.includes(lock) && lockedBy(lock).some((pin) => freed.has(pin)));
  const notes = left.length > 0 ? [`Still locked: ${namesOf(left)}.`] : [];
  return { remove: ended.map(({ id }) => id), branch, done: `unlocked ${namesOf(ended)}`, notes };
}

function namesOf(locks: Lock[]): string {
  return locks.map(({ target, branch }) => target.name + onBranch(branch)).join(", ");
}
