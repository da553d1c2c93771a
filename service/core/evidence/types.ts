import type { ValueFacts } from "../ledger/evidence.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import type { PlacedPin } from "../pins/types.ts";
import type { Direction } from "../tags/types.ts";

/**
 * What has been fetched on where values come from. Floors are cached by this object, so it is replaced whenever an
 * answer that it gave no longer holds.
 */
export interface Provenance {
  factsOf(pin: PlacedPin): ValueFacts | undefined;
  /** `up` if `from` is an ancestor of `to`. Undefined if no source has both commits. */
  ancestry(from: string, to: string): Direction | undefined;
  /** How many commits `descendant` has that `ancestor` lacks. */
  distance(ancestor: string, descendant: string): number | undefined;
}

export const NO_PROVENANCE: Provenance = {
  factsOf: () => undefined,
  ancestry: () => undefined,
  distance: () => undefined,
};

/** What was asked just now about one change. */
export interface Lookup {
  /** The registry's host, if it was asked. */
  registry?: string;
  /** Whether the registry has the new value. Undefined if it did not say. */
  isPresent?: boolean;
  /** The digest that the registry has for the new value's tag. */
  current?: string;
  /** The earlier values above the new one that the registry lacks. */
  gone: string[];
  /** A sentence for each source or registry that could not be asked. */
  gaps: string[];
}

export interface Evidence {
  provenance: Provenance;
  /** Undefined if there was nothing to ask. */
  lookupFor(event: PinEvent): Lookup | undefined;
}

export const NO_EVIDENCE: Evidence = { provenance: NO_PROVENANCE, lookupFor: () => undefined };
