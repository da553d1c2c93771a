import { actionsOn, type HoldMove } from "../../core/actions/types.ts";
import { UserError } from "../../core/errors.ts";
import type { Provenance } from "../../core/evidence/types.ts";
import { changeBetween, type PassingChange } from "../../core/judge/finding.ts";
import { listOfChanges } from "../../core/judge/text.ts";
import { holdKey } from "../../core/pin-state/holds.ts";
import { workOutState } from "../../core/pin-state/pin-state.ts";
import { pinStatusOf } from "../../core/pin-state/status.ts";
import type { Work } from "../../core/work.ts";
import { idOf, pinId } from "../../infra/store/ids.ts";
import { activeHolds } from "../alerts/pin-table.ts";
import type { ActionRequest } from "../queries/schemas/actions.ts";
import { type ActionPlan, endAfter, onBranch, type Situation, untilText } from "./plan.ts";
import type { BranchPin } from "./targeted-pins.ts";

/** Gives the holds of these pins a new end. With no `for`, that is now. */
export function* planHoldMove(
  { state: { policy }, standing, by, time }: Situation,
  request: ActionRequest<"unhold"> & { for?: string },
  pins: BranchPin[],
  provenance: Provenance,
): Work<ActionPlan> {
  const { repository, reason, target, commit, pin } = request;
  const until = request.for ? endAfter(time, request.for) : time;
  const save: HoldMove[] = [];
  const changes: PassingChange[] = [];
  for (const { branch, ledger, event } of pins) {
    const { file, key } = event.pin;
    if (pin && pin !== pinId(repository, branch, file, key)) continue;
    if (!(yield* workOutState(policy, event, provenance)).holds) continue;
    const status = pinStatusOf(ledger, policy, event, time, provenance, actionsOn(branch, standing));
    const active = new Set(activeHolds(status).map(({ value }) => value));
    for (const hold of status.holds) {
      if (!active.has(hold.value) || (commit && hold.event.step.commit !== commit)) continue;
      const name = holdKey(hold);
      save.push({
        kind: "hold",
        id: idOf("hold", branch, name),
        branch,
        hold: name,
        file,
        key,
        by,
        reason,
        time,
        until,
      });
      const [tag = "", digest = ""] = hold.value.split("@");
      changes.push(changeBetween(event.pin, { ...event.pin, tag, digest }));
    }
  }
  if (save.length === 0) {
    const advice = request.for ? ' Only a rollback sets one. To keep pins as they are, use "lock".' : "";
    throw new UserError(`"${target}" has no hold in force${onBranch(request.branch)}.${advice}`);
  }
  const [branch, ...others] = new Set(save.map((it) => it.branch));
  const holds = `the hold against ${listOfChanges(changes)}${others.length > 0 ? "" : onBranch(branch)}`;
  const done = request.for ? `set ${holds} to last ${untilText(until)}` : `ended ${holds}`;
  return { save, done, changes, branch: others.length > 0 ? undefined : branch };
}
