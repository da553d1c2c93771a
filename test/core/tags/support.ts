import { expect } from "vitest";
import type { Direction, TagOrder } from "../../../service/core/tags/types.ts";

export const OPPOSITE = { up: "down", down: "up", same: "same", unordered: "unordered" } as const;

export function expectBothWays(order: TagOrder, from: string, to: string, direction: Direction): void {
  expect(order.compare(from, to), `${from} -> ${to}`).toBe(direction);
  expect(order.compare(to, from), `${to} -> ${from}`).toBe(OPPOSITE[direction]);
}

/** Every pair among tags that are separated by spaces, in the order written. */
export function pairsOf(list: string): [string, string][] {
  const tags = list.split(" ");
  return tags.flatMap((from, index) => tags.slice(index + 1).map((to): [string, string] => [from, to]));
}
