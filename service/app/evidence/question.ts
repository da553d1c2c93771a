import type { Lookup } from "../../core/evidence/types.ts";
import type { ValueChange } from "../../core/pin-state/value-change.ts";
import type { PlacedPin } from "../../core/pins/types.ts";

/** One change that sources or a registry may know something of. */
export interface Question {
  change: ValueChange;
  /** The new value, then the old one. */
  pins: PlacedPin[];
  /** Filled in as the answers come. */
  lookup: Lookup;
}

export function noteGap({ lookup }: Question, what: string, cause: string): void {
  const gap = `${what} could not be asked: ${cause}.`;
  if (!lookup.gaps.includes(gap)) lookup.gaps.push(gap);
}
