// A refused writer tries again, and each try offers its passing changes for salvage anew.

import { addressOf } from "../../core/ledger/ledger.ts";
import { pinValue } from "../../core/pins/value.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import type { PinUpdate, QueuedUpdates } from "../../infra/store/autocommit-store.ts";

/** The same for a writer's offers of one value for one pin. */
export function offerKey({ way, branch, from, writer }: QueuedUpdates, { after }: PinUpdate): string {
  return JSON.stringify([way, branch, from, writerLabel(writer), addressOf(after), pinValue(after)]);
}

function offersOf(queued: QueuedUpdates): string[] {
  return queued.updates.filter(({ refusal }) => !refusal).map((update) => offerKey(queued, update));
}

/** The queued pushes that offer nothing which `later` does not. */
export function repeatedBy(later: QueuedUpdates, queue: QueuedUpdates[]): QueuedUpdates[] {
  const offers = new Set(offersOf(later));
  return queue.filter((queued) => offersOf(queued).every((key) => offers.has(key)) && queued.way === "salvage");
}

/** For each `offerKey`, the first push that offers it. */
export function firstOffers(queue: QueuedUpdates[]): Map<string, QueuedUpdates> {
  const latestFirst = queue.toSorted((a, b) => b.time - a.time);
  return new Map(latestFirst.flatMap((queued) => offersOf(queued).map((key) => [key, queued] as const)));
}
