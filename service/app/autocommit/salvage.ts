import { pinAddressOf } from "../../core/judge/finding.ts";
import { hasAutoCommitAuthor } from "../../core/ledger/attribution.ts";
import { addressOf } from "../../core/ledger/ledger.ts";
import { isIgnored } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import { matchesPusher } from "../../core/policy/writers.ts";
import type { QueuedUpdates } from "../../infra/store/autocommit-store.ts";
import type { BranchDecision } from "../gate/decide.ts";
import { serviceTarget } from "../gate/prepare-judge.ts";
import type { RepoState } from "../gate/repo-state.ts";
import type { RepoHandle } from "../history/repositories.ts";
import { planBatch } from "./plan.ts";
import { netUpdates } from "./updates.ts";

/** A pusher is waiting, and judging the push has just asked the same questions. */
const PREVIEW_PATIENCE_MS = 200;

/** The updates to queue from a refused push, if the policy names its pusher for salvage. */
export function salvageUpdates(
  policy: Policy,
  { id, branch, base, steps, findings }: BranchDecision,
): QueuedUpdates | undefined {
  const last = steps.at(-1);
  if (!base || !last || !matchesPusher(policy.salvage, last.writer.pusher) || steps.some(hasAutoCommitAuthor))
    return undefined;
  const refusals = new Map(
    findings
      .filter(({ level }) => level === "refuse")
      .reverse()
      .map((finding) => [pinAddressOf(finding), `[${finding.rule}] ${finding.message}`]),
  );
  const updates = netUpdates(steps)
    .map(({ update }) => update)
    .filter(({ before, after }) => !isIgnored(policy, before.file) && !isIgnored(policy, after.file))
    .map((update) => ({ ...update, refusal: refusals.get(addressOf(update.after)) }));
  if (updates.every(({ refusal }) => refusal)) return undefined;
  return {
    id,
    way: "salvage",
    branch,
    base,
    writer: last.writer,
    time: last.time,
    due: last.time,
    updates,
  };
}

/** The addresses of the pins that these updates would change now. */
export async function salvageableAddresses(
  handle: RepoHandle,
  state: RepoState,
  queued: QueuedUpdates,
): Promise<Set<string>> {
  const ledger = state.ledgers.get(queued.branch);
  if (!ledger) return new Set();
  const target = serviceTarget(handle, state, queued.branch, ledger, { until: Date.now() + PREVIEW_PATIENCE_MS });
  const { chosen } = await planBatch(target, handle.ledgers.store, [queued], Date.now());
  return new Set(chosen.flatMap(({ items }) => items.map(({ update }) => addressOf(update.after))));
}

export function markSalvaged({ passing }: BranchDecision, addresses: ReadonlySet<string>): void {
  for (const change of passing) if (addresses.has(pinAddressOf(change))) change.salvaged = true;
}
