import type { ChangeEvidence, ValueFacts } from "../ledger/evidence.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import type { PlacedPin } from "../pins/types.ts";
import { pinValue } from "../pins/value.ts";
import type { Direction } from "../tags/types.ts";
import type { Provenance } from "./types.ts";

/** What was stored with a change, completed by what is known now. */
export function evidenceOf({ evidence, pin, previous }: PinEvent, provenance: Provenance): ChangeEvidence | undefined {
  const to = completed(evidence?.to, provenance.factsOf(pin));
  let from = completed(evidence?.from, previous && provenance.factsOf(previous.pin));
  // Leaving a preview does not turn into a rollback when its branch is merged later.
  if (from?.commit && evidence?.from && !evidence.from.commit?.isOnDefault) {
    from = { ...from, commit: { ...from.commit, isOnDefault: undefined } };
  }
  return from || to ? { ...evidence, from, to } : evidence;
}

/** Stored facts stay, but a commit may have reached the default branch since. */
export function completed(stored: ValueFacts | undefined, now: ValueFacts | undefined): ValueFacts | undefined {
  if (!stored || !now) return stored ?? now;
  const isMerged = now.commit?.isOnDefault && now.commit.id === stored.commit?.id;
  return { commit: isMerged ? now.commit : (stored.commit ?? now.commit), created: stored.created ?? now.created };
}

/** Whether the registry lacked this earlier value when the change was judged. */
export function isGone(pin: PlacedPin, evidence: ChangeEvidence | undefined): boolean {
  return evidence?.gone?.includes(pinValue(pin)) === true;
}

/** How an earlier value's commit was found to compare with the new value's. */
export function storedAncestry({ ancestors, descendants }: ChangeEvidence, earlier: string): Direction | undefined {
  if (ancestors?.includes(earlier)) return "up";
  return descendants?.includes(earlier) ? "down" : undefined;
}
