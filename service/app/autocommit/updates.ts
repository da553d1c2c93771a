import { addressOf } from "../../core/ledger/ledger.ts";
import type { Step } from "../../core/ledger/step.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { pinValue } from "../../core/pins/value.ts";
import type { PinUpdate } from "../../infra/store/autocommit-store.ts";

/** An update, and the step that gave the pin its value. */
export interface TracedUpdate {
  update: PinUpdate;
  step: Step;
}

type Trace = Omit<PinUpdate, "before"> & { before?: PlacedPin; step: Step };

/**
 * The net update of each pin that exists both before and after these steps, and whose value differs. A value that
 * is not the pin's own, as when an overlay falls to its base, is no update: setting it would be another change.
 */
export function netUpdates(steps: Step[]): TracedUpdate[] {
  const byAddress = new Map<string, Trace>();
  for (const step of steps) {
    const earlier = step.changes.map(({ before }) => before && byAddress.get(addressOf(before)));
    for (const { before } of step.changes) if (before) byAddress.delete(addressOf(before));
    for (const [index, { before, after, declared = step.declared, subjects }] of step.changes.entries()) {
      if (!after) continue;
      const trace = earlier[index];
      const onlyMoves = trace && pinValue(trace.after) === pinValue(after);
      const origin = trace ? trace.before : before;
      byAddress.set(addressOf(after), { ...(onlyMoves ? trace : { step, declared, subjects }), before: origin, after });
    }
  }
  return [...byAddress.values()].flatMap(({ step, before, after, ...declaration }) =>
    before && !after.ends && !after.inheritedFrom && pinValue(before) !== pinValue(after)
      ? [{ step, update: { before, after, ...declaration } }]
      : [],
  );
}
