import type { Finding, Verdict } from "../../rules/finding.ts";

export interface CheckResult {
  verdict: Verdict;
  findings: Finding[];
  /** What was judged or, when undecided, the cause and the fix. */
  message: string;
  /** What bears on the verdict, but is no finding. */
  warnings: string[];
}

/** Gives all that is printed, safe for a terminal, without the last line end. */
export type CheckFormat = (result: CheckResult) => string;
