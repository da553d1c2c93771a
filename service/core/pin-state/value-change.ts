import { evidenceOf, storedAncestry } from "../evidence/change-evidence.ts";
import { orderValues } from "../evidence/order.ts";
import { NO_PROVENANCE, type Provenance } from "../evidence/types.ts";
import { shortId } from "../format/values.ts";
import type { ChangeEvidence } from "../ledger/evidence.ts";
import { isPlaceholder, type PinEvent } from "../ledger/ledger.ts";
import { kindOf, type PinKind } from "../pins/kind.ts";
import type { PlacedPin } from "../pins/types.ts";
import { formatDuration } from "../policy/duration.ts";
import { settingsFor } from "../policy/settings.ts";
import type { PinSettings, Policy } from "../policy/types.ts";
import { isAutomation, writerLabel } from "../policy/writers.ts";
import type { Direction } from "../tags/types.ts";
import { orderFor, type PinOrder } from "./pin-order.ts";

/** A change that went down or back on purpose. */
export interface Rollback {
  /** The last four are the ways down that automation has without a declaration. */
  kind: "declared" | "person" | "image-policy" | "waited" | "withdrawn" | "followed";
  /** Whose decision it was. For a label or an ImagePolicy, that is not the commit's writer. */
  by: string;
  reason?: string;
  setsHold: boolean;
  /** For one that follows an earlier stage, the rollback that led the way. */
  leader?: { event: PinEvent; rollback: Rollback };
}

/** A pin getting a new value, with the settings, tag order and kind of writer that the policy assigns to it. */
export interface ValueChange {
  policy: Policy;
  event: PinEvent;
  /** Absent for a pin that is new. */
  from: PlacedPin | undefined;
  to: PlacedPin;
  kind: PinKind;
  settings: PinSettings;
  order: PinOrder;
  automation: boolean;
  provenance: Provenance;
  evidence: ChangeEvidence | undefined;
  /** Set if it follows a rollback in the earlier stage. Finding that out takes other pins' states. */
  follows?: Rollback;
}

export function setsValue({ deleted, takesOver, pin, previous }: PinEvent): boolean {
  return !deleted && !takesOver && (!previous || previous.pin.tag !== pin.tag || previous.pin.digest !== pin.digest);
}

/** The event that gave a pin the value that it has after `last`. */
export function lastSetter(last: PinEvent): PinEvent | undefined {
  let event: PinEvent | undefined = last;
  while (event && !setsValue(event)) event = event.previous;
  return event;
}

/** Adding a pin, deleting it and putting it back are not changes. */
export function changesValue(event: PinEvent): boolean {
  return event.previous?.deleted === false && setsValue(event);
}

export function valueChangeOf(policy: Policy, event: PinEvent, provenance: Provenance = NO_PROVENANCE): ValueChange {
  const settings = settingsFor(policy, event.pin.file, event.pin.image);
  return {
    policy,
    event,
    from: event.previous?.pin,
    to: event.pin,
    // A chart's version counts as an image while it has a marker, and so also in the change that takes the marker off.
    kind: event.previous?.deleted === false && !event.previous.pin.kind ? "image" : kindOf(event.pin),
    settings,
    order: orderFor(settings.order, event.pin, event.selector),
    automation: isAutomation(policy, event.step.writer),
    provenance,
    evidence: evidenceOf(event, provenance),
  };
}

/** How the new value compares with the old one, by their tags or else by evidence. A new pin goes up. */
export function directionOf({ from, to, settings, order, provenance, evidence }: ValueChange): Direction {
  if (!from) return "up";
  if (!evidence) return order.compare(from.tag, to.tag);
  return orderValues(
    { tag: from.tag, digest: from.digest, facts: evidence.from },
    { tag: to.tag, digest: to.digest, facts: evidence.to },
    {
      spec: settings.order,
      order,
      current: evidence.current,
      ancestry: (a, b) => storedAncestry(evidence, a) ?? provenance.ancestry(a, b),
    },
  ).direction;
}

/** Such as "7s ago by flux-eu in 9be01d2". */
export function whenAndWho(event: PinEvent, now: number, who?: string): string {
  const { step } = event;
  if (isPlaceholder(event)) return `before ${shortId(step.commit)}`;
  return `${formatDuration(Math.max(0, now - step.time))} ago by ${who ?? writerLabel(step.writer)} in ${shortId(step.commit)}`;
}
