import type { PinEvent } from "../ledger/ledger.ts";
import { type Hold, holdsSetBy, isInForce } from "../pin-state/holds.ts";
import type { PinState } from "../pin-state/pin-state.ts";
import type { Rollback } from "../pin-state/rollback.ts";
import type { ValueChange } from "../pin-state/value-change.ts";
import { formatDuration } from "../policy/duration.ts";
import type { Policy, Writer } from "../policy/types.ts";
import { isAutomation } from "../policy/writers.ts";
import { adviceFor } from "./tools.ts";

const LISTED_HOLDS = 5;
const RECENT_EVENTS = 20;
const BEFORE_LANDING = "If it lands, it holds ";

/** Names the holds that a rollback sets, and their effect on automation. */
export function holdNotice(change: ValueChange, state: PinState, rollback: Rollback): string | undefined {
  const { event, to, settings, policy } = change;
  const holds = holdsSetBy(change, rollback, state.floors).filter((it) =>
    isInForce(it, settings, event.selector, event.step.time),
  );
  if (holds.length === 0) return undefined;
  const batch = policy.salvage.length > 0 ? "; salvage lands the rest for the pushers that it names" : "";
  const effect = `Automation that still wants it is refused, with its whole batch${batch}.`;
  if (rollback.kind === "image-policy") {
    return `${BEFORE_LANDING}${listed(holds)} while the ImagePolicy excludes it. ${effect}`;
  }
  const until = Number.isFinite(settings.hold) ? `for ${formatDuration(settings.hold)}` : "until a person puts it back";
  const { exclude } = adviceFor(lastAutomation(policy, event), to);
  return `${BEFORE_LANDING}${listed(holds)} ${until}. ${effect} To stop it asking, ${exclude}.`;
}

/** The judge cannot know whether the whole push is accepted, so its notices are reworded once that is known. */
export function confirmHolds(findings: { remedy?: string }[]): void {
  for (const finding of findings) {
    const { remedy } = finding;
    if (remedy?.startsWith(BEFORE_LANDING)) finding.remedy = `Now holding ${remedy.slice(BEFORE_LANDING.length)}`;
  }
}

/** The automation that last wrote this pin, which is the one that will ask for the held value. */
function lastAutomation(policy: Policy, { previous }: PinEvent): Writer | undefined {
  for (let [event, left] = [previous, RECENT_EVENTS]; event && left > 0; event = event.previous, left--) {
    if (isAutomation(policy, event.step.writer)) return event.step.writer;
  }
  return undefined;
}

function listed(holds: Hold[]): string {
  const latest = holds.slice(-LISTED_HOLDS).map(({ value }) => value);
  return latest.join(", ") + (holds.length > latest.length ? ` and ${holds.length - latest.length} more` : "");
}
