import { isGone } from "../evidence/change-evidence.ts";
import type { Lookup } from "../evidence/types.ts";
import type { ChangeEvidence } from "../ledger/evidence.ts";
import type { PinFloors } from "./pin-floors.ts";
import type { ValueChange } from "./value-change.ts";

/** Bounds what a rollback across a long history stores. Earlier verdicts have the order of the rest. */
const MAX_STORED_COMMITS = 50;

/** Adds to a change what was just looked up, and what the pin's earlier verdicts found. */
export function weigh(change: ValueChange, floors: PinFloors, lookup: Lookup | undefined): ValueChange {
  if (!lookup) return change;
  const { from, to, settings, automation } = change;
  const evidence: ChangeEvidence = {
    from: from && floors.valueOf(change, from).facts,
    to: floors.valueOf(change, to).facts,
    current: lookup.current,
    isMissing: lookup.isPresent === false || undefined,
    gone: lookup.gone.length > 0 ? lookup.gone : undefined,
  };
  // The source was read, and lacks the old value: it is no floor, even if the source gets it later.
  if (from && evidence.to?.commit && lookup.gaps.length === 0) evidence.from ??= {};
  if (automation && settings.withdrawn === "allow" && lookup.isPresent && evidence.gone) {
    const above = floors.allAbove({ ...change, evidence });
    if (above.length > 0 && above.every(({ pin }) => isGone(pin, evidence))) evidence.isWithdrawal = true;
  }
  return Object.values(evidence).some((it) => it !== undefined) ? { ...change, evidence } : change;
}

/** Adds how the new value's commit compares with earlier ones, so that the same floors follow with no source. */
export function withRelatives(change: ValueChange, floors: PinFloors): ValueChange {
  const id = change.evidence?.to?.commit?.id;
  if (id === undefined) return change;
  const above = floors.allAbove(change).reverse();
  const known = [
    change.evidence?.from,
    ...floors.byEvidence().map(({ facts }) => facts),
    ...above.slice(0, MAX_STORED_COMMITS).map(({ pin }) => floors.valueOf(change, pin).facts),
  ];
  const ids = [...new Set(known.flatMap((facts) => facts?.commit?.id ?? []))];
  const [ancestors, descendants] = ["up", "down"].map((direction) => {
    const found = ids.filter((other) => floors.ancestry(change, other, id) === direction);
    return found.length > 0 ? found : undefined;
  });
  return { ...change, evidence: { ...change.evidence, ancestors, descendants } };
}
