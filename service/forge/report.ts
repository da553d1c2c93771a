import { createHash } from "node:crypto";
import { retoldFinding } from "../core/decisions/retold.ts";
import { counted } from "../core/format/text.ts";
import { type Finding, verdictOf } from "../core/judge/finding.ts";
import { findingsTable, markdownText } from "../core/judge/markdown.ts";

const MAX_NOTE_LENGTH = 1000;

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

export function reportTitle({ findings, undecided }: CheckReport): string {
  if (undecided !== undefined) return "Could not decide";
  const refused = findings.filter(({ level }) => level === "refuse");
  if (refused.length > 0) return `Refused: ${[...new Set(refused.map(({ rule }) => rule))].join(", ")}`;
  return findings.length > 0 ? `Passed, with ${counted(findings.length, "finding")}` : "Passed";
}

/** Markdown that stays true long after it was judged. */
export function reportSummary(report: CheckReport, maxBytes: number): string {
  const sentences = report.undecided === undefined ? report.notes : [`Undecided: ${report.undecided}`, ...report.notes];
  const top = sentences.map((text) => `${markdownText(text.slice(0, MAX_NOTE_LENGTH))}\n\n`).join("");
  const end = report.link ? `\n\n[The decision in full](<${report.link}>)` : "";
  const table = findingsTable(report.findings.map(retoldFinding), maxBytes - Buffer.byteLength(top + end));
  return (top + table || reportTitle(report)) + end;
}
