import type { Provenance } from "../evidence/types.ts";
import type { Ledger, LedgerEntry, PinEvent } from "../ledger/ledger.ts";
import type { PlacedPin } from "../pins/types.ts";
import type { Policy } from "../policy/types.ts";
import type { RecentChanges, Wait } from "./recent-changes.ts";
import { type PinStatus, pinStatuses } from "./status.ts";

/** The branch as it stood before the push, for rules that look beyond the pin that changes. */
export class BranchView {
  constructor(
    private readonly ledger: Ledger,
    /** The last entry before the push. In a replay, the ledger continues past it. */
    private readonly last: LedgerEntry | undefined,
    private readonly policy: Policy,
    private readonly recent: RecentChanges,
    private readonly provenance: Provenance,
  ) {}

  /** The value, floors, holds and history of each pin that `matches`. */
  pins(matches: (pin: PlacedPin) => boolean, now: number): PinStatus[] {
    return pinStatuses(this.ledger.fork(this.last?.position ?? 0), this.policy, now, matches, this.provenance);
  }

  /** The latest change by automation that `waiting` must still wait for. */
  recentAutomatedChange(waiting: PinEvent, wait: Wait): PinEvent | undefined {
    return this.last && this.recent.latest(this.last, waiting, wait);
  }
}
