import { completed } from "../evidence/change-evidence.ts";
import { byAncestry, byCreation, type Value } from "../evidence/order.ts";
import type { Provenance } from "../evidence/types.ts";
import type { ChangeEvidence, ValueFacts } from "../ledger/evidence.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import { pinValue } from "../pins/value.ts";
import { isOrdered } from "../tags/order.ts";
import type { Direction, TagOrder } from "../tags/types.ts";
import { Floors } from "./floors.ts";

/** A floor, as a place passes it on to its next pin. */
export interface ValueFloor {
  event: PinEvent;
  facts: ValueFacts;
}

/** Only a commit on the default branch sets a floor, so that a preview of a branch can give way again. */
export function setsFloor(facts: ValueFacts | undefined): facts is ValueFacts {
  return facts?.commit ? facts.commit.isOnDefault === true : facts?.created !== undefined;
}

/** The highest of a pin's values by their commits and creation times, whatever their tags say. */
export class ValueFloors {
  private readonly floors = new Floors(pinValue);
  private readonly facts = new Map<string, ValueFacts>();
  /** The ancestors that verdicts have found for each commit. They hold while a source is down or after it is rewritten. */
  private readonly ancestors = new Map<string, Set<string>>();
  private readonly order: TagOrder = {
    compare: (from, to) => {
      const [a, b] = [this.facts.get(from), this.facts.get(to)];
      const direction = byAncestry(a, b, this.ancestry);
      return isOrdered(direction) ? direction : byCreation(a, b);
    },
    family: (value) => (this.facts.has(value) ? "any" : undefined),
    key: (value, depth) => (depth === 0 ? value : undefined),
  };

  constructor(private readonly provenance: Provenance) {}

  readonly ancestry = (from: string, to: string): Direction | undefined =>
    this.provenance.ancestry(from, to) ?? this.storedAncestry(from, to);

  /** A value, with the facts that it has now or else had when the pin took it. */
  valueOf({ tag, digest }: Value, facts?: ValueFacts): Value {
    const stored = this.facts.get(pinValue({ tag, digest }));
    const hasMoved = stored?.commit && facts?.commit && stored.commit.id !== facts.commit.id;
    return { tag, digest, facts: hasMoved ? facts : completed(stored, facts) };
  }

  /** The events that set the floors above a value or, with `isAll`, every past value above it. */
  above(value: Value, isAll = false): PinEvent[] {
    if (!value.facts) return [];
    return this.asking(value, (key) =>
      isAll ? this.floors.allAbove(key, this.order) : this.floors.above(key, this.order),
    );
  }

  all(): ValueFloor[] {
    return this.floors.all(this.order).map((event) => ({ event, facts: this.facts.get(pinValue(event.pin)) ?? {} }));
  }

  /** Notes the order of commits that a change's verdict found. */
  learn({ to, ancestors = [], descendants = [] }: ChangeEvidence): void {
    const id = to?.commit?.id;
    if (id === undefined) return;
    for (const ancestor of ancestors) this.link(ancestor, id);
    for (const descendant of descendants) this.link(id, descendant);
  }

  has(value: Value): boolean {
    return this.floors.setter(pinValue(value)) !== undefined;
  }

  add({ event, facts }: ValueFloor): void {
    this.facts.set(pinValue(event.pin), facts);
    this.floors.dropComparison();
    if (setsFloor(facts)) this.floors.add(event, this.order);
  }

  forget(values: Value[]): void {
    this.floors.forget(values.map(pinValue), this.order);
  }

  /** The value need not be one that lands, so its facts are not kept. */
  private asking(value: Value, ask: (key: string) => PinEvent[]): PinEvent[] {
    const key = pinValue(value);
    const kept = this.facts.get(key);
    this.facts.set(key, value.facts ?? {});
    this.floors.dropComparison();
    const answer = ask(key);
    if (kept) this.facts.set(key, kept);
    else this.facts.delete(key);
    return answer;
  }

  private link(ancestor: string, descendant: string): void {
    this.ancestors.set(descendant, (this.ancestors.get(descendant) ?? new Set()).add(ancestor));
  }

  private storedAncestry(from: string, to: string): Direction | undefined {
    // Most changes go up from the floor, which takes no search.
    if (this.ancestors.get(to)?.has(from)) return "up";
    if (this.descends(from, to)) return "down";
    return this.descends(to, from) ? "up" : undefined;
  }

  private descends(descendant: string, ancestor: string): boolean {
    const reached = new Set(this.ancestors.get(descendant));
    for (const id of reached) {
      if (id === ancestor) return true;
      for (const earlier of this.ancestors.get(id) ?? []) reached.add(earlier);
    }
    return false;
  }
}
