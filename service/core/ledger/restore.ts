import type { PlacedPin } from "../pins/types.ts";
import { pinValue } from "../pins/value.ts";
import { historyOf, isPlaceholder, type PinEvent } from "./entry.ts";
import type { Ledger } from "./ledger.ts";
import { isUnseenRewind, type Step, type StepChange } from "./step.ts";

/**
 * Marks what a push brings back of the commits that an unseen rewind lost. The marks are stored, so the ledger needs no
 * other steps to read them. It also takes `brought` off the steps.
 */
export function markRestored(steps: Step[], ledger: Ledger): Step[] {
  // What a lost commit descends from was on the branch too, if not on its mainline.
  const lastLost = steps.findLastIndex(({ commit, forced }) => !forced && ledger.hasLost(commit));
  const trial = steps.some(({ brought }) => brought?.some((commit) => ledger.hasLost(commit))) && ledger.fork();
  return steps.map((given, index) => {
    if (index > lastLost && !given.brought && !trial) return given;
    const { brought = [], ...step } = given;
    if (index <= lastLost) step.restored = true;
    else if (trial && !isUnseenRewind(step)) step.changes = withRestored(step.changes, brought, trial);
    if (trial) trial.append(step);
    return step;
  });
}

/** A merge or a force push is a step of its own, so only those of its changes that lost commits made are marked. */
function withRestored(changes: StepChange[], brought: string[], ledger: Ledger): StepChange[] {
  const lost = new Set(brought.filter((commit) => ledger.hasLost(commit)));
  if (lost.size === 0) return changes;
  return changes.map((change) => (isRestored(change, lost, ledger) ? { ...change, restored: true } : change));
}

function isRestored({ before, after }: StepChange, lost: ReadonlySet<string>, ledger: Ledger): boolean {
  const latest = after && ledger.lastAt(before ?? after);
  if (!after || !latest) return false;
  const history = historyOf(latest);
  const index = history.findIndex((event) => lost.has(event.step.commit) && holds(event, after));
  if (index < 0) return false;
  // The pin must still be where the rewind left it, on the way that led to this value.
  const isNewWork = (event: PinEvent): boolean =>
    !event.restored && !isUnseenRewind(event.step) && !isPlaceholder(event) && !ledger.hasLost(event.step.commit);
  if (history.slice(0, index).some(isNewWork)) return false;
  return !before || history.slice(index + 1).some((event) => holds(event, before));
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
