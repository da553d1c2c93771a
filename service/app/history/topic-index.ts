import { setImmediate as nextTurn } from "node:timers/promises";
import { Mutex } from "async-mutex";
import type { Ledger, LedgerEntry } from "../../core/ledger/ledger.ts";
import { addMentions, type Mention, partsOf, type Topic, weightOf } from "../../core/ledger/topics.ts";
import type { BranchOrigin, LedgerStore } from "../../infra/store/ledger-store.ts";
import type { TopicRun, TopicStore } from "../../infra/store/topic-store.ts";
import { inTurns } from "../../infra/turns.ts";

/** How much of a ledger one query reads or writes. It takes a few milliseconds, in which no request is served. */
export const WEIGHT_PER_TURN = 500;

/** The weight of steps that the index may lag behind. A push that finds no ledger in memory loads them whole. */
export const MAX_LAG = 500;

/** A whole ledger, with how it is stored. */
export interface LoadedLedger {
  ledger: Ledger | undefined;
  segments: number;
  origin?: BranchOrigin;
}

/** Keeps the stored topics of one repository close behind its ledgers in memory. */
export class TopicIndex {
  /** The position that each branch's topics are known to reach. It spares a usual push any query. */
  private readonly reached = new Map<string, number>();
  private readonly lock = new Mutex();
  private readonly topics: TopicStore;

  constructor(
    private readonly store: LedgerStore,
    generation: number,
    private readonly load: (branch: string) => Promise<LoadedLedger>,
  ) {
    this.topics = store.topics(generation);
  }

  extend(branches: string[]): Promise<void> {
    return this.lock.runExclusive(async () => {
      for (const branch of branches) await this.extendBranch(branch, 0);
    });
  }

  /** `needed` is the position that another branch starts from. Up to there, the index must not lag at all. */
  private async extendBranch(branch: string, needed: number): Promise<void> {
    const { ledger, segments, origin } = await this.load(branch);
    const last = ledger?.last;
    if (!last) return;
    const isEnough = (position: number): boolean => position >= needed && !lagsBehind(last, position);
    const known = this.reached.get(branch);
    if (known !== undefined && isEnough(known)) return;
    // Another replica may have done it, and a restore may have undone it.
    const head = await this.topics.head(branch);
    if (head && isEnough(head.position)) return void this.reached.set(branch, head.position);

    if (origin) await this.extendBranch(origin.branch, origin.position);
    for await (const runs of batchesOf(ledger.entriesAfter(head?.position ?? origin?.position ?? 0))) {
      // After a restore, other steps will take these positions.
      if (!(await this.store.hasSegments(branch, segments))) return;
      await this.topics.add(branch, runs);
    }
    if (!(await this.store.hasSegments(branch, segments))) return;
    await this.topics.saveHead(branch, { segments, position: last.position, tip: last.step.commit, clock: last.clock });
    this.reached.set(branch, last.position);
  }
}

function lagsBehind(last: LedgerEntry, position: number): boolean {
  let lag = 0;
  for (let entry: LedgerEntry | undefined = last; entry && entry.position > position; entry = entry.previous) {
    lag += weightOf(entry.step);
    if (lag > MAX_LAG) return true;
  }
  return false;
}

/** Yields the entries' parts, as many at a time as one turn can write. */
async function* batchesOf(entries: LedgerEntry[]): AsyncIterable<TopicRun[]> {
  const byTopic = new Map<Topic, Mention[]>();
  await inTurns(entries, (entry) => addMentions(byTopic, entry));
  let [batch, weight]: [TopicRun[], number] = [[], 0];
  for (const [topic, mentions] of byTopic) {
    for (const part of partsOf(topic, mentions)) {
      const run = batch.at(-1);
      if (run?.topic === topic) run.parts.push(part);
      else batch.push({ topic, parts: [part] });
      weight += weightOf(part.step);
      if (weight < WEIGHT_PER_TURN) continue;
      yield batch;
      [batch, weight] = [[], 0];
      await nextTurn();
    }
  }
  if (batch.length > 0) yield batch;
}
