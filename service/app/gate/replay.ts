import type { Finding } from "../../core/judge/finding.ts";
import type { Ledger, LedgerEntry } from "../../core/ledger/ledger.ts";
import type { Policy } from "../../core/policy/types.ts";
import { type FactSources, type Judge, prepareJudge } from "./prepare-judge.ts";

export interface Replayed {
  entry: LedgerEntry;
  findings: Finding[];
  judge: Judge;
}

/**
 * Judges each commit as a push of its own, oldest first. A refused commit still counts as landed, since it did land.
 */
export class Replay {
  private readonly replayed: Replayed[] = [];

  constructor(
    readonly policy: Policy,
    private readonly sources: FactSources,
  ) {}

  /** Judges what the ledger has gained since the last call, and returns all that was judged. */
  async catchUp(ledger: Ledger): Promise<Replayed[]> {
    const { policy, sources, replayed } = this;
    const entries = ledger.entriesAfter(replayed.length);
    const judge = await prepareJudge(
      { ledger, policy, sources },
      entries.map(({ step }) => step),
    );
    // A branch's first commit is not judged.
    for (const entry of entries)
      replayed.push({ entry, judge, findings: entry.previous ? judge.judgeEntry(entry) : [] });
    return replayed;
  }
}
