import type { PinEvent } from "../history/ledger.ts";
import type { TagOrder } from "../tags/types.ts";

/** The tags that a pin has held, and the highest of each family. */
export class Floors {
  /** Each tag, with the event that last set it. */
  private readonly held = new Map<string, PinEvent>();
  private highest = new Map<string, string[]>();
  /** The order by which `highest` was worked out. */
  private order: TagOrder | undefined;

  add(event: PinEvent, order: TagOrder): void {
    this.use(order);
    this.held.set(event.pin.tag, event);
    this.raise(event.pin.tag, order);
  }

  /** The events that set the floors of `tag`'s family. */
  around(tag: string, order: TagOrder): PinEvent[] {
    this.use(order);
    const family = order.family(tag);
    const floors = family === undefined ? [] : (this.highest.get(family) ?? []);
    return floors.flatMap((floor) => this.held.get(floor) ?? []);
  }

  /** The floors that `tag` is below, the latest last. */
  above(tag: string, order: TagOrder): PinEvent[] {
    return this.around(tag, order).filter(({ pin }) => order.compare(pin.tag, tag) === "down");
  }

  all(order: TagOrder): PinEvent[] {
    this.use(order);
    return [...this.highest.values()].flat().flatMap((floor) => this.held.get(floor) ?? []);
  }

  /** Every held tag above `tag`, not only the floors. */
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
    for (const tag of this.held.keys()) this.raise(tag, order);
  }

  private raise(tag: string, order: TagOrder): void {
    const family = order.family(tag);
    if (family === undefined) return;
    const floors = this.highest.get(family) ?? [];
    const directions = floors.map((floor) => (floor === tag ? "same" : order.compare(floor, tag)));
    if (directions.includes("down")) return;
    this.highest.set(family, [...floors.filter((_, index) => directions[index] === "unordered"), tag]);
  }
}
