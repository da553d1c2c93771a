import { appendFileSync } from "node:fs";
import { codeOf, messageOf } from "../../core/errors.ts";
import { printable } from "../../core/format/text.ts";
import type { Finding } from "../../core/judge/finding.ts";
import { findingsTable, markdownText } from "../../core/judge/markdown.ts";
import { changeText, listedFindings } from "../../core/judge/text.ts";
import type { CheckResult } from "./result.ts";
import { formatCheckText } from "./result.ts";

const COMMANDS = { refuse: "error", warn: "warning", allow: "notice" };
const TITLES = { accept: "passed", refuse: "refused", undecided: "could not decide" };
/** GitHub drops a step's whole summary when it is over 1 MiB. */
const MAX_SUMMARY_BYTES = 900_000;
const MAX_SENTENCE_LENGTH = 2000;

/** Returns the log and its annotations, and appends the job summary. */
export function formatCheckGithub(result: CheckResult): string {
  const { verdict, findings, message, warnings } = result;
  return [
    ...formatCheckText(result).split("\n").map(escapeCommands),
    ...listedFindings(findings).listed.map(annotation),
    ...(verdict === "undecided" ? [command("error", { title: "Highwater could not decide" }, message)] : []),
    ...[...warnings, ...appendSummary(result)].map((text) => command("warning", { title: "Highwater" }, text)),
  ].join("\n");
}

/** The runner treats `::` after any indent as a command, and the older `##[` anywhere in a line. */
function escapeCommands(line: string): string {
  return line.replace(/^(\s*):(?=:)/, "$1\\u{3a}").replaceAll("##[", "##\\u{5b}");
}

function command(name: string, properties: Record<string, string>, message: string): string {
  const pairs = Object.entries(properties).map(
    ([key, value]) => `${key}=${value.replace(/[%\r\n:,]/g, encodeURIComponent)}`,
  );
  return `::${name} ${printable(pairs.join(","))}::${escapeCommands(printable(message)).replaceAll("%", "%25")}`;
}

function annotation(finding: Finding): string {
  const { rule, level, file, line, message, remedy } = finding;
  const title = escapeCommands(printable(`[${rule}] ${changeText(finding)}`.trim()));
  return command(COMMANDS[level], { file, line: String(line), title }, `${message} ${remedy ?? ""}`.trim());
}

/** Returns a warning if the summary cannot be written. That does not change the verdict. */
function appendSummary({ verdict, findings, message, warnings }: CheckResult): string[] {
  const path = process.env.GITHUB_STEP_SUMMARY;
  if (!path) return [];
  const sentences = [message, ...warnings].map((text) => `${markdownText(text.slice(0, MAX_SENTENCE_LENGTH))}\n\n`);
  const top = `\n### Highwater: ${TITLES[verdict]}\n\n${sentences.join("")}`;
  try {
    appendFileSync(path, top + findingsTable(findings, MAX_SUMMARY_BYTES - Buffer.byteLength(top)));
    return [];
  } catch (error) {
    return [`Cannot write the job summary to ${path} (${codeOf(error) ?? messageOf(error)}).`];
  }
}
