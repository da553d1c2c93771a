import { hasAutoCommitAuthor } from "../../core/ledger/attribution.ts";
import { isIgnored } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import { matchesPusher } from "../../core/policy/writers.ts";
import type { BranchDecision } from "../gate/decide.ts";
import { addressOf, netUpdates, type QueuedUpdates } from "./updates.ts";

/** What to try to land of a refused push, if the policy names its pusher. */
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
      .map(({ file, pin = "", rule, message }) => [addressOf({ file, key: pin }), `[${rule}] ${message}`]),
  );
  const wishes = netUpdates(steps)
    .filter(({ before, after }) => !isIgnored(policy, before.file) && !isIgnored(policy, after.file))
    .map((wish) => ({ ...wish, refusal: refusals.get(addressOf(wish.after)) }));
  if (wishes.every(({ refusal }) => refusal)) return undefined;
  return {
    id,
    way: "salvage",
    branch,
    base: base,
    writer: last.writer,
    time: last.time,
    due: last.time,
    updates: wishes,
  };
}
