import type { SalvageState } from "../../core/decisions/salvage.ts";
import { pinAddressOf } from "../../core/judge/finding.ts";
import { addressOf } from "../../core/ledger/ledger.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import { AutoCommitStore, type BatchChange, type QueuedUpdates } from "../../infra/store/autocommit-store.ts";
import type { Database } from "../../infra/store/database.ts";
import type { Unnamed } from "./repository-names.ts";
import type { ChangeView } from "./schemas/common.ts";
import type { DecisionView } from "./schemas/decisions.ts";

type Decision = Unnamed<DecisionView>;

/** Salvage is queued just before its decision is stored, and another replica's clock may be behind. */
const SLACK_MS = 5000;
const BATCHES_SEARCHED = 5;

/** Says of each change that salvage took what has become of it. A decision stores only that it was taken. */
export async function withSalvageStates(database: Database, decisions: Decision[]): Promise<Decision[]> {
  const queues = new Map<string, QueuedUpdates[]>();
  const result: Decision[] = [];
  for (const decision of decisions) {
    const { repository } = decision;
    const store = new AutoCommitStore(database, repository);
    if (!decision.heldUp.some(({ salvaged }) => salvaged)) {
      result.push(decision);
      continue;
    }
    const queue = queues.get(repository) ?? (await store.queued());
    queues.set(repository, queue);
    const stateOf = await outcomesOf(store, queue, decision);
    const heldUp = decision.heldUp.map((change) =>
      change.salvaged ? { ...change, salvage: stateOf(change) } : change,
    );
    result.push({ ...decision, heldUp });
  }
  return result;
}

async function outcomesOf(
  store: AutoCommitStore,
  queue: QueuedUpdates[],
  { branch, time, writer, source }: Decision,
): Promise<(change: ChangeView) => SalvageState> {
  const waiting = new Set(
    queue
      .filter((it) => it.way === "salvage" && it.branch === branch)
      // A pull request's salvage is for whoever pushed its head, who need not be the check's writer.
      .filter((it) => source === "check" || writerLabel(it.writer) === writer.label)
      .flatMap(({ updates }) =>
        updates.flatMap(({ after, refusal }) => (refusal ? [] : keyOf(addressOf(after), after.tag))),
      ),
  );
  const batches = await store.batchesFrom(branch, Date.parse(time) - SLACK_MS, BATCHES_SEARCHED);
  const landed = new Set(batches.flatMap((it) => it.landed).map(keyOfOutcome));
  const leftOut = new Set(batches.flatMap((it) => it.leftOut).map(keyOfOutcome));
  return (change) => {
    const key = keyOf(pinAddressOf(change), change.to);
    if (waiting.has(key)) return "waiting";
    // No batch lists a value that the branch had already.
    return leftOut.has(key) && !landed.has(key) ? "left-out" : "landed";
  };
}

function keyOf(address: string, tag: string): string {
  return `${address}\0${tag}`;
}

/** A batch adds the digest to a tag that stays the same. */
function keyOfOutcome(change: BatchChange): string {
  return keyOf(pinAddressOf(change), change.to.replace(/@\w+:\w*$|@$/, ""));
}
