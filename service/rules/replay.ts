import type { Entry, Ledger } from "../history/ledger.ts";
import type { Policy } from "../policy/types.ts";
import type { Finding } from "./finding.ts";
import { judgeEntry } from "./judge.ts";

export interface Replayed {
  entry: Entry;
  findings: Finding[];
}

/** Judges each commit as a push of its own, oldest first. Refused or not, it then counts as landed, since it did. */
export function* replayLedger(ledger: Ledger, policy: Policy): Generator<Replayed> {
  const entries: Entry[] = [];
  for (let entry = ledger.last; entry; entry = entry.previous) entries.push(entry);
  for (const entry of entries.reverse()) {
    // A branch's first commit is taken as its history.
    yield { entry, findings: entry.previous ? judgeEntry(entry, { policy, landed: entry.previous }) : [] };
  }
}
