import { createHash } from "node:crypto";
import { type Finding, verdictOf } from "../core/judge/finding.ts";

/** What a check says of one commit. */
export interface CheckReport {
  head: string;
  base: string;
  findings: Finding[];
  /** Why there is no verdict. */
  undecided?: string;
  /** Sentences for the top of the summary. */
  notes: string[];
  /** The decision's page. */
  link?: string;
}

/** A hash of the report. It leaves out the findings' messages, since their relative times keep changing. */
export function resultOf({ head, base, findings, undecided, notes }: CheckReport): string {
  const stableFields = findings.map(({ rule, level, file, line, from, to, digest, retryAt }) => [
    rule,
    level,
    file,
    line,
    from,
    to,
    digest,
    retryAt,
  ]);
  return createHash("sha256")
    .update(JSON.stringify([head, base, stableFields, undecided, notes]))
    .digest("hex");
}

export function passes({ findings, undecided }: CheckReport): boolean {
  return undecided === undefined && verdictOf(findings) === "accept";
}
