import type { Finding } from "../../core/judge/finding.ts";
import { judgeEntry } from "../../core/judge/judge.ts";
import type { Ledger, LedgerEntry } from "../../core/ledger/ledger.ts";
import type { Policy } from "../../core/policy/types.ts";

export interface Replayed {
  entry: LedgerEntry;
  findings: Finding[];
}

/** Judges each commit as a push of its own, oldest first. Refused or not, it then counts as landed, since it did. */
export class Replay {
  private readonly replayed: Replayed[] = [];

  constructor(readonly policy: Policy) {}

  /** Judges what the ledger has gained since the last call, and gives all that was judged. */
  catchUp(ledger: Ledger): Replayed[] {
    const { policy, replayed } = this;
    for (const entry of ledger.entriesAfter(replayed.length)) {
      // A branch's first commit is taken as its history.
      replayed.push({ entry, findings: entry.previous ? judgeEntry(entry, { policy, landed: entry.previous }) : [] });
    }
    return replayed;
  }
}
