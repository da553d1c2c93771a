import type { Finding } from "../judge/finding.ts";
import type { RuleId } from "../rules/index.ts";

const EXCUSED_DOWNGRADE =
  /, so (?:this|it) is a rollback|, so upgrades pass\.|, so it may have its own numbers\.|^The tag goes up, |^Flux's order /;

/** Tells the warnings that `enforce` would leave as they are. What an earlier release stored has only its words to show that. */
const ONLY_WARNS: Partial<Record<RuleId, (finding: Finding) => boolean>> = {
  downgrade: ({ message }) => EXCUSED_DOWNGRADE.test(message),
  flap: ({ message }) => !message.includes(" Automation waits "),
  hold: ({ endsHold, message }) => endsHold === true || message.endsWith(", this sets no hold."),
  missing: () => true,
  unreadable: ({ automation, message }) => !automation || message.startsWith("What this overlay deploys "),
  unverified: ({ message }) => message.endsWith(" This was judged without it."),
};

/** Whether a finding is a warning only because the policy's `mode` or `kinds` says `warn`. */
export function wouldRefuse(finding: Finding): boolean {
  return finding.level === "warn" && (finding.wouldRefuse ?? !ONLY_WARNS[finding.rule]?.(finding));
}

export function rulesThatWouldRefuse(findings: Finding[]): RuleId[] {
  return [...new Set(findings.filter(wouldRefuse).map(({ rule }) => rule))].sort();
}

/** The finding that a list shows for a decision: a refusal, else one that would have been, else the first. */
export function leadFinding<T extends Finding>(findings: T[]): T | undefined {
  return findings.find(({ level }) => level === "refuse") ?? findings.find(wouldRefuse) ?? findings[0];
}
