import { createHash } from "node:crypto";
import type { Ledger, PinEvent } from "../ledger/ledger.ts";
import type { Step } from "../ledger/step.ts";
import type { PlacedPin } from "../pins/types.ts";
import { settingsFor } from "../policy/settings.ts";
import { isAutomation } from "../policy/writers.ts";
import type { JudgeContext } from "../rules/rule.ts";
import { setsValue } from "./value-change.ts";

/** Names one downgrade of one pin. Any change to the pin makes it another. */
export function downgradeKey(previous: PinEvent, to: PlacedPin): string {
  let set = previous;
  while (set.previous && !setsValue(set)) set = set.previous;
  const parts = [set.step.commit, set.step.time, set.pin.file, set.pin.key, to.tag];
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}

/** Marks the downgrades that have been refused for `allowAfter`. Git cannot know that, so it is stored with the step. */
export function markWaited(step: Step, ledger: Ledger, { policy, refusedSince }: JudgeContext): Step {
  if (!refusedSince?.size) return step;
  const changes = step.changes.map((change) => {
    const { before, after } = change;
    const previous = after && ledger.latest(before ?? after);
    if (!after || !previous || !isAutomation(policy, change.writer ?? step.writer)) return change;
    const { allowAfter } = settingsFor(policy, after.file, after.image);
    const since = refusedSince.get(downgradeKey(previous, after));
    return allowAfter > 0 && since !== undefined && step.time - since >= allowAfter
      ? { ...change, waited: true as const }
      : change;
  });
  return { ...step, changes };
}
