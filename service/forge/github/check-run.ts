import { retoldFinding } from "../../core/decisions/retold.ts";
import { counted, printable } from "../../core/format/text.ts";
import type { Finding } from "../../core/judge/finding.ts";
import { findingsTable, markdownText } from "../../core/judge/markdown.ts";
import { changeText } from "../../core/judge/text.ts";
import { checkName, type GitHubApi } from "../../infra/github/app.ts";
import { type CheckReport, passes } from "../report.ts";
import type { GitHubRepo } from "./repo.ts";

interface Annotation {
  path: string;
  start_line: number;
  end_line: number;
  annotation_level: "failure" | "warning" | "notice";
  title: string;
  message: string;
}

const MAX_SUMMARY_BYTES = 65_535;
const MAX_NOTE_LENGTH = 1000;
const ANNOTATIONS_PER_REQUEST = 50;
const LEVELS = { refuse: "failure", warn: "warning", allow: "notice" } as const;

function titleOf({ findings, undecided }: CheckReport): string {
  if (undecided !== undefined) return "Could not decide";
  const refused = findings.filter(({ level }) => level === "refuse");
  if (refused.length > 0) return `Refused: ${[...new Set(refused.map(({ rule }) => rule))].join(", ")}`;
  return findings.length > 0 ? `Passed, with ${counted(findings.length, "finding")}` : "Passed";
}

function summaryOf(report: CheckReport): string {
  const sentences = report.undecided === undefined ? report.notes : [`Undecided: ${report.undecided}`, ...report.notes];
  const top = sentences.map((text) => `${markdownText(text.slice(0, MAX_NOTE_LENGTH))}\n\n`).join("");
  const end = report.link ? `\n\n[The decision in full](<${report.link}>)` : "";
  const table = findingsTable(report.findings, MAX_SUMMARY_BYTES - Buffer.byteLength(top + end));
  return (top + table || titleOf(report)) + end;
}

function annotationOf(finding: Finding): Annotation {
  const { rule, level, file, line, message, remedy } = finding;
  return {
    path: file,
    start_line: line,
    end_line: line,
    annotation_level: LEVELS[level],
    title: Array.from(printable(`[${rule}] ${changeText(finding)}`.trim()))
      .slice(0, 120)
      .join(""),
    message: printable(`${message} ${remedy ?? ""}`.trim()).slice(0, 10_000),
  };
}

/** Always creates a new run, since GitHub never removes a run's annotations. The newest run counts. */
export async function postCheckRun(api: GitHubApi, { owner, repo }: GitHubRepo, judged: CheckReport): Promise<void> {
  // A check stays on its pull request long after it was judged.
  const report = { ...judged, findings: judged.findings.map(retoldFinding) };
  const annotations = report.findings.map(annotationOf);
  const text = { title: titleOf(report), summary: summaryOf(report) };
  const { data: run } = await api.request("POST /repos/{owner}/{repo}/check-runs", {
    owner,
    repo,
    name: checkName(report.base),
    head_sha: report.head,
    details_url: report.link,
    status: "completed",
    // GitHub counts `neutral` and `skipped` as passing.
    conclusion: passes(report) ? "success" : "failure",
    output: { ...text, annotations: annotations.splice(0, ANNOTATIONS_PER_REQUEST) },
  });
  while (annotations.length > 0) {
    await api.request("PATCH /repos/{owner}/{repo}/check-runs/{check_run_id}", {
      owner,
      repo,
      check_run_id: Number(run.id),
      output: { ...text, annotations: annotations.splice(0, ANNOTATIONS_PER_REQUEST) },
    });
  }
}
