import type { Replayed } from "../../app/gate/replay.ts";
import { type Finding, verdictOf } from "../../core/judge/finding.ts";
import type { LedgerEntry } from "../../core/ledger/ledger.ts";
import { changesValue } from "../../core/pin-state/value-change.ts";
import { isJudged } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import { isAutomation } from "../../core/policy/writers.ts";

/** A commit that changed a version or drew a finding, as it is judged with `mode: enforce` everywhere. */
export interface JudgedCommit {
  entry: LedgerEntry;
  automation: boolean;
  changesVersion: boolean;
  findings: Finding[];
  refusals: Finding[];
  /** Only `mode: warn` lets it through. */
  isSpared: boolean;
}

export function asEnforced(replayed: Replayed[], policy: Policy): JudgedCommit[] {
  const hasWarnMode = [policy, ...policy.overrides].some(({ mode }) => mode === "warn");
  return replayed.flatMap(({ entry, findings: given, judge }) => {
    const changesVersion = entry.events.some((event) => changesValue(event) && isJudged(policy, event.pin));
    if (!changesVersion && given.length === 0) return [];
    // A warning does not say whether the mode made it one, so the judge is asked again.
    const isInDoubt = hasWarnMode && given.some(({ level }) => level === "warn");
    const findings = isInDoubt ? judge.enforcing().judgeEntry(entry) : given;
    const refusals = findings.filter(({ level }) => level === "refuse");
    const isSpared = refusals.length > 0 && verdictOf(given) === "accept";
    const automation = isAutomation(policy, entry.step.writer);
    return [{ entry, automation, changesVersion, findings, refusals, isSpared }];
  });
}

export function isRefused({ refusals }: JudgedCommit): boolean {
  return refusals.length > 0;
}

/** The items under each of their keys, the largest group first. An item counts once for a key. */
export function grouped<T>(items: T[], keysOf: (item: T) => string[]): [string, T[]][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    for (const key of new Set(keysOf(item))) {
      const group = groups.get(key) ?? [];
      groups.set(key, group);
      group.push(item);
    }
  }
  return [...groups].sort(([, a], [, b]) => b.length - a.length);
}
