import { createHash } from "node:crypto";
import type { Ledger, PinEvent } from "../ledger/ledger.ts";
import type { Step } from "../ledger/step.ts";
import type { PlacedPin } from "../pins/types.ts";
import { settingsFor } from "../policy/settings.ts";
import type { Policy } from "../policy/types.ts";
import { isAutomation } from "../policy/writers.ts";
import { setsValue } from "./value-change.ts";

/** Identifies one attempted downgrade of one pin. The key changes whenever the pin does, which restarts the wait. */
export function downgradeKey(previous: PinEvent, to: PlacedPin): string {
  let set = previous;
  for (let event: PinEvent | undefined = set; event; event = event.previous ?? event.takesOver) {
    set = event;
    if (setsValue(event)) break;
  }
  const parts = [set.step.commit, set.step.time, set.pin.file, set.pin.key, to.tag];
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}

/** Marks downgrades that have been refused for as long as `allowAfter`. Git cannot tell that, so the step stores it. */
export function markWaited(
  step: Step,
  ledger: Ledger,
  policy: Policy,
  refusedSince: ReadonlyMap<string, number>,
): Step {
  if (refusedSince.size === 0) return step;
  const changes = step.changes.map((change) => {
    const { before, after } = change;
    const previous = after && ledger.lastAt(before ?? after);
    if (!after || !previous || !isAutomation(policy, change.writer ?? step.writer)) return change;
    const { allowAfter } = settingsFor(policy, after.file, after.image);
    const since = refusedSince.get(downgradeKey(previous, after));
    return allowAfter > 0 && since !== undefined && step.time - since >= allowAfter
      ? { ...change, waited: true as const }
      : change;
  });
  return { ...step, changes };
}
