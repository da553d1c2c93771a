import { retoldFinding } from "../../core/decisions/retold.ts";
import { printable } from "../../core/format/text.ts";
import type { Finding } from "../../core/judge/finding.ts";
import { changeText, messageWithRemedy } from "../../core/judge/text.ts";
import { checkName, type GitHubApi } from "../../infra/github/app.ts";
import { type CheckReport, passes, reportSummary, reportTitle } from "../report.ts";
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
const ANNOTATIONS_PER_REQUEST = 50;
const LEVELS = { refuse: "failure", warn: "warning", allow: "notice" } as const;

function annotationOf(finding: Finding): Annotation {
  const { rule, level, file, line } = finding;
  return {
    path: file,
    start_line: line,
    end_line: line,
    annotation_level: LEVELS[level],
    title: Array.from(printable(`[${rule}] ${changeText(finding)}`.trim()))
      .slice(0, 120)
      .join(""),
    message: printable(messageWithRemedy(finding)).slice(0, 10_000),
  };
}

/** Always creates a new run, since GitHub never removes a run's annotations. The newest run counts. */
export async function postCheckRun(api: GitHubApi, { owner, repo }: GitHubRepo, judged: CheckReport): Promise<void> {
  // A check stays on its pull request long after it was judged.
  const report = { ...judged, findings: judged.findings.map(retoldFinding) };
  const annotations = report.findings.map(annotationOf);
  const text = { title: reportTitle(judged), summary: reportSummary(judged, MAX_SUMMARY_BYTES) };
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
