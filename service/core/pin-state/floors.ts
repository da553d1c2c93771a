import type { PinEvent } from "../ledger/ledger.ts";
import type { Direction, TagOrder } from "../tags/types.ts";

/** How one tag compares with each floor of its family. */
interface Comparison {
  tag: string;
  family: string | undefined;
  floors: string[];
  directions: Direction[];
}

/** The tags that a pin has had, and the highest of each family. */
export class Floors {
  /** Each tag, with the event that last set it. */
  private readonly held = new Map<string, PinEvent>();
  private highest = new Map<string, string[]>();
  /** The order that `highest` was computed with. */
  private order: TagOrder | undefined;
  /** Caches the last comparison, since the rules ask about a new tag several times before it is added. */
  private last: Comparison | undefined;

  add(event: PinEvent, order: TagOrder): void {
    this.use(order);
    this.held.set(event.pin.tag, event);
    this.raise(event.pin.tag, order);
  }

  /** The events that set the floors of `tag`'s family. */
  around(tag: string, order: TagOrder): PinEvent[] {
    return this.eventsOf(this.compare(tag, order).floors);
  }

  /** The floors that `tag` is below, the latest last. */
  above(tag: string, order: TagOrder): PinEvent[] {
    const { floors, directions } = this.compare(tag, order);
    return directions.includes("down") ? this.eventsOf(floors.filter((_, index) => directions[index] === "down")) : [];
  }

  all(order: TagOrder): PinEvent[] {
    this.use(order);
    return this.eventsOf([...this.highest.values()].flat());
  }

  /** Every past tag above `tag`, not only the floors. */
  tagsAbove(tag: string, order: TagOrder): string[] {
    return [...this.held.keys()].filter((held) => order.compare(held, tag) === "down");
  }

  forget(tags: string[]): void {
    for (const tag of tags) this.held.delete(tag);
    this.order = undefined;
  }

  private use(order: TagOrder): void {
    if (order === this.order) return;
    this.order = order;
    this.highest = new Map();
    this.last = undefined;
    for (const tag of this.held.keys()) this.raise(tag, order);
  }

  private eventsOf(tags: string[]): PinEvent[] {
    return tags.flatMap((tag) => this.held.get(tag) ?? []);
  }

  private compare(tag: string, order: TagOrder): Comparison {
    this.use(order);
    if (this.last?.tag === tag) return this.last;
    const family = order.family(tag);
    const floors = family === undefined ? [] : (this.highest.get(family) ?? []);
    const directions = floors.map((floor) => (floor === tag ? "same" : order.compare(floor, tag)));
    this.last = { tag, family, floors, directions };
    return this.last;
  }

  private raise(tag: string, order: TagOrder): void {
    const { family, floors, directions } = this.compare(tag, order);
    if (family === undefined || directions.includes("down")) return;
    this.highest.set(family, [...floors.filter((_, index) => directions[index] === "unordered"), tag]);
    this.last = undefined;
  }
}
