import { setImmediate as nextTurn } from "node:timers/promises";
import { Ledger } from "../../core/ledger/ledger.ts";
import type { Step } from "../../core/ledger/step.ts";
import { joinParts, type StepPart, type Topic, TopicSearch } from "../../core/ledger/topics.ts";
import type { BranchOrigin, LedgerStore } from "../../infra/store/ledger-store.ts";
import type { TopicHead, TopicStore } from "../../infra/store/topic-store.ts";
import { inTurns } from "../../infra/turns.ts";

/** With more steps than this after its head, an index saves too little. */
const MAX_TAIL = 2000;

/**
 * Loads only what is needed of one branch's ledger: some topics up to the index's head, and the whole steps after it.
 * The result is an ordinary `Ledger` with the right tip and policy, but its length and positions mean nothing.
 */
export class Excerpt {
  private readonly parts: StepPart[] = [];

  private constructor(
    private readonly topics: TopicStore,
    /** The branch and those whose ledgers it continues, each with the position up to which its steps count. */
    private readonly sources: BranchOrigin[],
    private readonly head: TopicHead,
    private readonly tail: Step[],
    /** The number of segments that the branch has. */
    readonly segments: number,
  ) {}

  /** Undefined if the branch has no index under this generation, or one that is far behind. */
  static async open(store: LedgerStore, generation: number, branch: string): Promise<Excerpt | undefined> {
    const topics = store.topics(generation);
    const head = await topics.head(branch);
    if (!head) return undefined;
    const behind = await store.extentFrom(branch, head.segments);
    const sources = await sourcesOf(store, topics, { branch, position: head.position });
    if (!sources || behind.steps > MAX_TAIL) return undefined;
    const segments = await store.segments(branch, head.segments, behind.segments);
    const tail = segments.flatMap(({ steps }) => steps);
    const excerpt = new Excerpt(topics, sources, head, tail, head.segments + segments.length);
    await excerpt.load(["branch"]);
    return excerpt;
  }

  get tip(): string {
    return this.tail.at(-1)?.commit ?? this.head.tip;
  }

  /** Every forced step that the branch has had. */
  get forcedSteps(): Step[] {
    return [...this.parts.map(({ step }) => step), ...this.tail].filter(({ forced }) => forced);
  }

  /** Every step later than `time`, or undefined if the index may have some of them. */
  stepsSince(time: number): Step[] | undefined {
    return this.head.clock > time ? undefined : this.tail.filter((step) => step.time > time);
  }

  /** A ledger in which the pins of each file that `steps` change have all their history. */
  async ledgerFor(steps: Step[]): Promise<Ledger> {
    const search = new TopicSearch();
    for (const step of this.tail) search.learn(step);
    for (const step of steps) search.want(step);
    for (let topics = search.next(); topics.length > 0; topics = search.next()) await this.load(topics, search);
    const { tip, clock } = this.head;
    const atHead = { commit: tip, writer: { name: "", email: "" }, time: clock, changes: [] };
    const ledger = new Ledger();
    await inTurns([...joinParts(this.parts), atHead, ...this.tail], (step) => ledger.append(step));
    return ledger;
  }

  private async load(topics: Topic[], search?: TopicSearch): Promise<void> {
    for (const { branch, position } of this.sources) {
      for await (const parts of this.topics.parts(branch, topics, position)) {
        await inTurns(parts, (part) => {
          this.parts.push(part);
          search?.learn(part.step);
        });
        await nextTurn();
      }
    }
  }
}

/** Undefined if the index lacks steps that the branch shares with another, as it may after a restore. */
async function sourcesOf(
  store: LedgerStore,
  topics: TopicStore,
  own: BranchOrigin,
): Promise<BranchOrigin[] | undefined> {
  const origin = await store.originOf(own.branch);
  if (!origin) return [own];
  const position = Math.min(origin.position, own.position);
  const head = await topics.head(origin.branch);
  const earlier = head && head.position >= position && (await sourcesOf(store, topics, { ...origin, position }));
  return earlier ? [own, ...earlier] : undefined;
}
