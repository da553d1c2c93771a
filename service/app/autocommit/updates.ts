import { changeBetween, type PassingChange } from "../../core/judge/finding.ts";
import { addressOf } from "../../core/ledger/ledger.ts";
import type { Step } from "../../core/ledger/step.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { pinValue } from "../../core/pins/value.ts";
import type { PinUpdate } from "../../infra/store/autocommit-store.ts";

/**
 * The net update of each pin that exists both before and after these steps, and whose value differs. A value that
 * is not the pin's own, as when an overlay falls to its base, is no update: setting it would be another change.
 */
export function netUpdates(steps: Step[]): PinUpdate[] {
  const byAddress = new Map<string, { before?: PlacedPin; after: PlacedPin }>();
  for (const { changes } of steps) {
    const origins = changes.map(({ before }) => before && (byAddress.get(addressOf(before)) ?? { before }).before);
    for (const { before } of changes) if (before) byAddress.delete(addressOf(before));
    for (const [index, { after }] of changes.entries()) {
      if (after) byAddress.set(addressOf(after), { before: origins[index], after });
    }
  }
  return [...byAddress.values()].flatMap(({ before, after }) =>
    before && !after.ends && !after.inheritedFrom && pinValue(before) !== pinValue(after) ? [{ before, after }] : [],
  );
}

export function updateAsChange({ before, after }: PinUpdate): PassingChange {
  return { ...changeBetween(before, after), file: before.file, line: before.line, pin: before.key };
}
