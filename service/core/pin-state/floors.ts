import type { PinEvent } from "../ledger/ledger.ts";
import type { PlacedPin } from "../pins/types.ts";
import { TagIndex } from "../tags/tag-index.ts";
import type { TagOrder } from "../tags/types.ts";

interface HeldTag {
  tag: string;
  /** The event that last set it. */
  event: PinEvent;
  /** These order the tags by when they were first and last set. */
  first: number;
  last: number;
  /** Tags that are no floors because of this one. A rollback finds what it goes below by way of these. */
  covers: HeldTag[] | undefined;
}

/** The floors of a tag's family that are above it, the latest last, and those that it would replace. */
interface Comparison {
  tag: string;
  family: string | undefined;
  above: HeldTag[];
  replaced: HeldTag[];
}

/** The tags that a pin has had, and the highest of each family. */
export class Floors {
  private readonly held = new Map<string, HeldTag>();
  private readonly highest = new Map<string, TagIndex>();
  /** The order that `highest` and `covers` were computed with. */
  private order: TagOrder | undefined;
  /** Caches the last comparison, since the rules ask about a new tag several times before it is added. */
  private compared: Comparison | undefined;
  private added = 0;

  /** `tagOf` gives the text that orders compare. */
  constructor(private readonly tagOf: (pin: PlacedPin) => string = ({ tag }) => tag) {}

  add(event: PinEvent, order: TagOrder): void {
    const tag = this.tagOf(event.pin);
    const isBelowFloor = this.compare(tag, order).above.length > 0;
    const known = this.held.get(tag);
    const held = known ?? { tag, event, first: this.added, last: 0, covers: undefined };
    held.event = event;
    held.last = this.added++;
    if (!known) this.held.set(tag, held);
    if (!known || !isBelowFloor) this.place(held, order);
  }

  /** The event that last set a tag, unless a rollback has gone below it since. */
  setter(tag: string): PinEvent | undefined {
    return this.held.get(tag)?.event;
  }

  /** The floors that `tag` is below, the latest last. */
  above(tag: string, order: TagOrder): PinEvent[] {
    return this.compare(tag, order).above.map(({ event }) => event);
  }

  all(order: TagOrder): PinEvent[] {
    this.use(order);
    const floors: HeldTag[] = [];
    for (const index of this.highest.values()) index.search(undefined, (_, group) => this.collect(group, floors));
    return floors.sort((a, b) => a.last - b.last).map(({ event }) => event);
  }

  /** The events that set each past tag above `tag`, not only the floors. */
  allAbove(tag: string, order: TagOrder): PinEvent[] {
    return this.heldAbove(tag, order).map(({ event }) => event);
  }

  /** For an order whose answers on a tag have changed. */
  dropComparison(): void {
    this.compared = undefined;
  }

  forget(tags: string[], order: TagOrder): void {
    this.use(order);
    const forgotten: HeldTag[] = [];
    this.collect(new Set(tags), forgotten);
    for (const held of forgotten) {
      this.held.delete(held.tag);
      this.highest.get(order.family(held.tag) ?? "")?.delete(held.tag);
    }
    this.compared = undefined;
    const uncovered = forgotten.flatMap((held) => this.coveredBy(held));
    for (const held of uncovered.sort((a, b) => a.first - b.first)) this.place(held, order);
  }

  private heldAbove(tag: string, order: TagOrder): HeldTag[] {
    const found: HeldTag[] = [];
    const reached = new Set(this.compare(tag, order).above);
    for (const held of reached) {
      const direction = order.compare(held.tag, tag);
      if (direction === "down") found.push(held);
      if (direction === "down" || direction === "unordered") for (const it of this.coveredBy(held)) reached.add(it);
    }
    return found.sort((a, b) => a.first - b.first);
  }

  private coveredBy({ covers = [] }: HeldTag): HeldTag[] {
    return covers.filter((held) => this.held.get(held.tag) === held);
  }

  private use(order: TagOrder): void {
    if (order === this.order) return;
    this.order = order;
    this.highest.clear();
    this.compared = undefined;
    for (const held of this.held.values()) held.covers = undefined;
    for (const held of this.held.values()) this.place(held, order);
  }

  private collect(tags: Iterable<string>, into: HeldTag[]): void {
    for (const tag of tags) {
      const held = this.held.get(tag);
      if (held) into.push(held);
    }
  }

  private compare(tag: string, order: TagOrder): Comparison {
    this.use(order);
    if (this.compared?.tag === tag) return this.compared;
    const comparison: Comparison = { tag, family: order.family(tag), above: [], replaced: [] };
    const index = comparison.family === undefined ? undefined : this.highest.get(comparison.family);
    index?.search(tag, (floor, group) => {
      const direction = floor === tag ? "unordered" : order.compare(floor, tag);
      if (direction === "down") this.collect(group, comparison.above);
      else if (direction !== "unordered") this.collect(direction === "up" ? group : [floor], comparison.replaced);
    });
    comparison.above.sort((a, b) => a.last - b.last);
    this.compared = comparison;
    return comparison;
  }

  /** Makes a tag a floor, or puts it under one. */
  private place(held: HeldTag, order: TagOrder): void {
    const { family, above, replaced } = this.compare(held.tag, order);
    if (family === undefined) return;
    const floor = above.at(-1);
    if (floor) {
      floor.covers ??= [];
      floor.covers.push(held);
      return;
    }
    const index = this.highest.get(family) ?? new TagIndex(order);
    this.highest.set(family, index);
    for (const { tag } of replaced) index.delete(tag);
    index.add(held.tag);
    if (replaced.length > 0) held.covers = (held.covers ?? []).concat(replaced);
    this.compared = undefined;
  }
}
