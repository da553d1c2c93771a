import { printable } from "../../core/format/text.ts";
import type { Finding, Verdict } from "../../core/judge/finding.ts";
import { findingListLines } from "../../core/judge/text.ts";
import { jsonText } from "../../infra/terminal.ts";

export interface CheckResult {
  verdict: Verdict;
  findings: Finding[];
  /** What was judged or, when undecided, the cause and the fix. */
  message: string;
  /** Problems that may affect the verdict, but are not findings. */
  warnings: string[];
}

/** Returns the whole output, safe for a terminal, without the final newline. */
export type CheckFormat = (result: CheckResult) => string;

export function formatCheckText({ verdict, findings, message }: CheckResult): string {
  const heading =
    verdict === "undecided" ? `could not decide\n  [undecided] ${printable(message)}` : printable(message);
  return [`highwater: ${heading}`, ...findingListLines(findings)].join("\n");
}

export function formatCheckJson({ verdict, findings, message }: CheckResult): string {
  return jsonText({ verdict, findings, message }, 2);
}
