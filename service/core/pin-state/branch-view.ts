import type { Ledger, LedgerEntry, PinEvent } from "../ledger/ledger.ts";
import type { PlacedPin } from "../pins/types.ts";
import { isIgnored, kindModeOf } from "../policy/settings.ts";
import type { Policy } from "../policy/types.ts";
import { isAutomation } from "../policy/writers.ts";
import { type PinStatus, pinStatuses } from "./status.ts";
import { changesValue } from "./value-change.ts";

/**
 * Compares in both directions, since commit dates can run backwards. A far-future date must not cause an endless wait.
 */
export function isWithin(duration: number, time: number, now: number): boolean {
  return Math.abs(now - time) < duration;
}

/** The branch as it stood before the push, for rules that look beyond the pin that changes. */
export class BranchView {
  constructor(
    private readonly ledger: Ledger,
    /** The last entry before the push. In a replay, the ledger continues past it. */
    private readonly last: LedgerEntry | undefined,
    private readonly policy: Policy,
  ) {}

  /** The value, floors, holds and history of each pin that `matches`. */
  pins(matches: (pin: PlacedPin) => boolean, now: number): PinStatus[] {
    return pinStatuses(this.ledger.fork(this.last?.position ?? 0), this.policy, now, matches);
  }

  /**
   * The latest change by automation that landed less than `duration` before `waiting`, and that `matches`. A pin whose
   * kind is not enforced makes no other pin wait.
   */
  recentAutomatedChange(
    waiting: PinEvent,
    duration: number,
    matches: (event: PinEvent) => boolean,
  ): PinEvent | undefined {
    const { policy } = this;
    const now = waiting.step.time;
    for (let entry = this.last; entry && entry.clock > now - duration; entry = entry.previous) {
      const { step, events } = entry;
      if (events.length === 0 || !isWithin(duration, step.time, now)) continue;
      const found = events.find(
        (event) =>
          changesValue(event) &&
          matches(event) &&
          isAutomation(policy, event.step.writer) &&
          (event.identity === waiting.identity || kindModeOf(policy, event.pin) === "enforce") &&
          !isIgnored(policy, event.pin.file),
      );
      if (found) return found;
    }
    return undefined;
  }
}
