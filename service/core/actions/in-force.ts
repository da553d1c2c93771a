import { periodAt } from "../policy/calendar.ts";
import type { Policy } from "../policy/types.ts";
import { type Action, endOf } from "./types.ts";

/** What verdicts depend on besides commits: the actions and freezes in force. */
export interface Conditions {
  /** It differs whenever they do. */
  fingerprint: unknown[];
  /** When one next starts or ends by itself. */
  changesAt: number | undefined;
}

export function conditionsAt({ freeze }: Policy, actions: Action[], now: number): Conditions {
  const periods = freeze.map((it) => periodAt(it, now));
  const times = [...actions.map(endOf), ...periods.flatMap((it) => (it ? [it.from, it.until] : []))];
  const next = times.reduce((a, b) => (b > now && b < a ? b : a), Number.POSITIVE_INFINITY);
  return {
    fingerprint: [
      ...actions.map((it) => [it.id, it.time, now < endOf(it)]),
      ...periods.flatMap((it, index) => (it && it.from <= now ? index : [])),
    ],
    changesAt: Number.isFinite(next) ? next : undefined,
  };
}
