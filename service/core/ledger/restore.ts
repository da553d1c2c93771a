import type { PlacedPin } from "../pins/types.ts";
import { pinValue } from "../pins/value.ts";
import { historyOf, type PinEvent } from "./entry.ts";
import type { Ledger } from "./ledger.ts";
import { isUnseenRewind, type Step, type StepChange } from "./step.ts";

/**
 * Marks what a push brings back of the commits that an unseen rewind lost. The marks are stored, so the ledger needs no
 * other steps to read them. It also takes `parents` off the steps.
 */
export function markRestored(steps: Step[], ledger: Ledger): Step[] {
  // What a lost commit descends from was on the branch too, if not on its mainline.
  const lastLost = steps.findLastIndex(({ commit, forced }) => !forced && ledger.hasLost(commit));
  const trial = steps.some((step) => lostPosition(step, ledger) > 0) && ledger.fork();
  return steps.map((given, index) => {
    if (index > lastLost && !given.parents && !trial) return given;
    const { parents, ...step } = given;
    if (index <= lastLost) step.restored = true;
    else if (trial) step.changes = withRestored(given, trial);
    if (trial) trial.append(step);
    return step;
  });
}

/** The position of the lost commit that a step merges or forces the branch to, or 0. */
function lostPosition(step: Step, ledger: Ledger): number {
  const commits = step.forced ? [step.commit] : (step.parents ?? []);
  const lost = isUnseenRewind(step) ? [] : commits.filter((commit) => ledger.hasLost(commit));
  return Math.max(0, ...lost.map((commit) => ledger.positionOf(commit) ?? 0));
}

/** A merge or a force push is a step of its own, so only those of its changes that lost commits made are marked. */
function withRestored(step: Step, ledger: Ledger): StepChange[] {
  const position = lostPosition(step, ledger);
  return step.changes.map((change) =>
    position > 0 && isRestored(change, position, ledger) ? { ...change, restored: true } : change,
  );
}

/** Whether a change takes a pin from where the rewind left it to the value that it had at `position`. */
function isRestored({ before, after }: StepChange, position: number, ledger: Ledger): boolean {
  const latest = after && ledger.lastAt(before ?? after);
  if (!after || !latest) return false;
  const written = historyOf(latest).filter(({ restored, step }) => !restored && !isUnseenRewind(step));
  const index = written.findIndex(({ entry }) => entry.position <= position);
  const then = written[index];
  if (!then || !holds(then, after)) return false;
  if (!written.slice(0, index + 1).every(({ step }) => ledger.hasLost(step.commit))) return false;
  return !before || written.findIndex((event) => holds(event, before)) > index;
}

function holds({ pin, deleted }: PinEvent, value: PlacedPin): boolean {
  return !deleted && pinValue(pin) === pinValue(value);
}

/**
 * Where git no longer has the ledger's tip, a rewind is read as if it added every file. This compares that with the
 * ledger, so that the pins, ImagePolicies and policy file that only the lost commits had are gone.
 */
export function comparedWithLedger(whole: Step, ledger: Ledger): Step {
  const present = ledger.latestEvents().filter(({ deleted }) => !deleted);
  const unmatched = new Map(present.map(({ identity, pin }) => [identity, pin]));
  const stayed = new Set(whole.changes.map(({ after }) => after && ledger.latest(after)?.identity));
  const changes = whole.changes.map((change) => {
    const last = change.after && ledger.lastAt(change.after);
    const before = last && unmatched.get(last.identity);
    const isElsewhereToo = last && last !== ledger.latest(last.pin) && stayed.has(last.identity);
    if (!before || isElsewhereToo) return change;
    unmatched.delete(last.identity);
    return { ...change, before };
  });
  const step = { ...whole, changes: [...changes, ...[...unmatched.values()].map((before) => ({ before }))] };
  const gone = ledger.imagePolicyPlaces().map((place) => ({ ...place, policies: [] }));
  if (gone.length > 0) step.imagePolicies = [...gone, ...(whole.imagePolicies ?? [])];
  if (ledger.policy?.edit.blob) step.policy ??= {};
  return step;
}
