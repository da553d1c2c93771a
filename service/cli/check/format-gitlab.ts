import { createHash } from "node:crypto";
import { printable } from "../../core/format/text.ts";
import type { Finding } from "../../core/judge/finding.ts";
import { changeText } from "../../core/judge/text.ts";
import { jsonText } from "../../infra/terminal.ts";
import type { CheckResult } from "./result.ts";
import { formatCheckText } from "./result.ts";

interface Issue {
  check_name: string;
  description: string;
  severity: string;
  fingerprint: string;
  location: { path: string; lines: { begin: number } };
}

const SEVERITIES = { refuse: "blocker", warn: "minor", allow: "info" };
/** Every issue needs a location, so those that have none use the policy file. */
const NO_PLACE = { path: ".highwater.yaml", lines: { begin: 1 } };

/** Returns the code quality report. That goes into a file, so the text for the job's log goes to standard error. */
export function formatCheckGitlab(result: CheckResult): string {
  process.stderr.write(`${formatCheckText(result)}\n`);
  const issues = [
    ...(result.verdict === "undecided" ? [undecidedIssue(result.message)] : []),
    ...issuesOf(result.findings),
  ];
  return jsonText([...issues, ...result.warnings.map(warningIssue)], 2);
}

function hash(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/**
 * GitLab tracks an issue across pipelines by its fingerprint, which must be unique and free of lines, commits and
 * times.
 */
function issuesOf(findings: Finding[]): Issue[] {
  const counts = new Map<string, number>();
  return findings.map((finding) => {
    const { rule, level, file, line, pin, image, from, to, message, remedy } = finding;
    const identity = JSON.stringify([rule, file, pin, image, from, to]);
    const count = (counts.get(identity) ?? 0) + 1;
    counts.set(identity, count);
    const heading = `[${rule}] ${changeText(finding)}`.trim();
    return {
      check_name: `highwater/${rule}`,
      description: printable(`${heading}: ${message} ${remedy ?? ""}`.trim()),
      severity: SEVERITIES[level],
      fingerprint: hash(`${identity}${count}`),
      location: { path: file, lines: { begin: line } },
    };
  });
}

/** An empty report would look like a pass. */
function undecidedIssue(cause: string): Issue {
  return {
    check_name: "highwater/undecided",
    description: printable(`[undecided] Highwater could not decide: ${cause}`),
    severity: SEVERITIES.refuse,
    fingerprint: hash("highwater/undecided"),
    location: NO_PLACE,
  };
}

/** Nobody reads the log of a job that passed, but the merge request shows the report. */
function warningIssue(warning: string): Issue {
  return {
    check_name: "highwater/warning",
    description: printable(warning),
    severity: SEVERITIES.warn,
    fingerprint: hash(warning),
    location: NO_PLACE,
  };
}
