import { isGone, storedAncestry } from "../evidence/change-evidence.ts";
import { isNewDigest, type Ordering, orderValues, type Value } from "../evidence/order.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import type { PlacedPin } from "../pins/types.ts";
import { pinValue } from "../pins/value.ts";
import type { Direction } from "../tags/types.ts";
import { Floors } from "./floors.ts";
import type { ValueChange } from "./value-change.ts";
import { setsFloor, type ValueFloor, ValueFloors } from "./value-floors.ts";

/** What it takes to compare a pin's values. */
export type Ordered = Pick<ValueChange, "settings" | "order" | "provenance">;

/** A value that the pin takes or may take. */
type Arrival = Ordered & Pick<ValueChange, "to" | "evidence"> & Partial<Pick<ValueChange, "from" | "event">>;

/** Whether the registry lacked this event's value when it landed, and still did at the time of `change`. */
function isPhantom({ evidence, pin }: PinEvent, change: Arrival): boolean {
  return evidence?.isMissing === true && isGone(pin, change.evidence);
}

function inOrderOfLanding(events: PinEvent[]): PinEvent[] {
  return [...new Set(events)].sort((a, b) => a.entry.position - b.entry.position);
}

/** A pin's floors of every sort: by tags, by the source's history and creation times, and by the registry's digest. */
export class PinFloors {
  readonly tags = new Floors();
  /** Most pins have no evidence, so this is made when it is needed. */
  private values: ValueFloors | undefined;
  /** The last event whose digest was the registry's for its tag. */
  private current: PinEvent | undefined;

  /** The floors that a change goes or stays below, the latest last. */
  above(change: Arrival): PinEvent[] {
    const floors = this.candidates(change, false);
    return floors.some((floor) => isPhantom(floor, change)) ? this.allAbove(change) : floors;
  }

  /** The events that set each past value above the new one, not only the floors. */
  allAbove(change: Arrival): PinEvent[] {
    return this.candidates(change, true).filter((event) => !isPhantom(event, change));
  }

  /** A value of this pin with all that is known of it. */
  valueOf({ provenance }: Ordered, pin: PlacedPin): Value {
    const facts = provenance.factsOf(pin);
    return this.values?.valueOf(pin, facts) ?? { tag: pin.tag, digest: pin.digest, facts };
  }

  /** For asking about a value that no change brings. */
  arrivalAt(to: PlacedPin, ordered: Ordered): Arrival {
    const { facts } = this.valueOf(ordered, to);
    const { settings, order, provenance } = ordered;
    return { settings, order, provenance, to, evidence: facts && { to: facts } };
  }

  /** How the new value compares with an earlier one. */
  compare(earlier: PlacedPin, change: Arrival): Ordering {
    const { settings, order, provenance, from, to, evidence = {} } = change;
    const known = this.values?.ancestry ?? provenance.ancestry;
    const facts = earlier === from ? evidence.from : this.valueOf(change, earlier).facts;
    return orderValues(
      { tag: earlier.tag, digest: earlier.digest, facts },
      { tag: to.tag, digest: to.digest, facts: evidence.to },
      {
        spec: settings.order,
        order,
        current: evidence.current,
        ancestry: (a, b) => storedAncestry(evidence, a) ?? known(a, b),
      },
    );
  }

  /** How two commits compare, by the sources or else by earlier verdicts. */
  ancestry({ provenance }: Ordered, from: string, to: string): Direction | undefined {
    return (this.values ?? provenance).ancestry(from, to);
  }

  /** Every floor, each tag once. */
  all({ settings, order }: Ordered): PinEvent[] {
    const values = settings.order === "none" ? [] : this.byEvidence().map(({ event }) => event);
    const tags = this.tags.all(order);
    return [...tags, ...values.filter(({ pin }) => !tags.some((floor) => floor.pin.tag === pin.tag))];
  }

  /** The highest values by evidence. */
  byEvidence(): ValueFloor[] {
    return this.values?.all() ?? [];
  }

  /** Takes in what the verdict on a change found of the earlier values. */
  learn(change: ValueChange): void {
    const { event, from, evidence } = change;
    if (!evidence) return;
    if (evidence.to) this.valuesFor(change).learn(evidence);
    if (from && event.previous && evidence.from) {
      const values = this.valuesFor(change);
      if (!setsFloor(evidence.from)) values.forget([from]);
      // It may have landed before its source was known.
      else if (!values.has(from)) values.add({ event: event.previous, facts: evidence.from });
    }
    if (evidence.gone)
      this.forget(
        this.candidates(change, true).filter((it) => isPhantom(it, change)),
        change,
      );
  }

  add(change: ValueChange): void {
    const { event, from, to, order, evidence } = change;
    if (from?.tag !== to.tag) this.tags.add(event, order);
    if (evidence?.to) this.valuesFor(change).add({ event, facts: evidence.to });
    if (evidence?.current === to.digest) this.current = event;
  }

  inherit(floors: ValueFloor[], ordered: Ordered): void {
    for (const floor of floors) this.valuesFor(ordered).add(floor);
  }

  /** After a rollback to the new value. */
  forgetAbove(change: ValueChange): void {
    this.forget(this.candidates(change, true), change);
  }

  private forget(events: PinEvent[], { to, order }: ValueChange): void {
    if (events.length === 0) return;
    const pins = events.map(({ pin }) => pin);
    this.tags.forget(
      pins.map(({ tag }) => tag).filter((tag) => tag !== to.tag),
      order,
    );
    this.values?.forget(pins);
    if (this.current && events.includes(this.current)) this.current = undefined;
  }

  private valuesFor({ provenance }: Ordered): ValueFloors {
    this.values ??= new ValueFloors(provenance);
    return this.values;
  }

  private candidates(change: Arrival, isAll: boolean): PinEvent[] {
    const { event, from, to, order, evidence } = change;
    const { tags } = this;
    const byTags = from?.tag === to.tag ? [] : isAll ? tags.allAbove(to.tag, order) : tags.above(to.tag, order);
    if (!evidence) return byTags;
    const isPreview = ({ pin }: PinEvent): boolean =>
      !!from && pinValue(pin) === pinValue(from) && evidence.from !== undefined && !setsFloor(evidence.from);
    const byValues = this.values?.above({ tag: to.tag, digest: to.digest, facts: evidence.to }, isAll) ?? [];
    const [digest] = [this.current, event?.previous].filter((it) => it && it.pin.digest === evidence.current);
    const byDigest = digest && isNewDigest(digest.pin, to) ? [digest] : [];
    const isBelow = ({ pin }: PinEvent, ...deciders: Ordering["by"][]): boolean => {
      const { direction, by } = this.compare(pin, change);
      return direction === "down" && deciders.includes(by);
    };
    return inOrderOfLanding([
      ...byTags.filter((floor) => isBelow(floor, "tags")),
      ...byValues.filter((floor) => !isPreview(floor) && isBelow(floor, "source", "built")),
      ...byDigest.filter((floor) => isBelow(floor, "registry")),
    ]);
  }
}
