import type { Finding, PassingChange } from "../../core/judge/finding.ts";
import { changeText } from "../../core/judge/text.ts";

const LISTED = 3;

export function listOfChanges(changes: PassingChange[]): string {
  const listed = changes
    .slice(0, LISTED)
    .map((change) => `${changeText(change)} (${change.file}:${change.line})`.trim());
  return listed.join(", ") + (changes.length > LISTED ? ` and ${changes.length - LISTED} more` : "");
}

/** Several rules may refuse one change. */
export function distinctChanges(findings: Finding[]): PassingChange[] {
  const changes = findings.map(({ file, line, pin = "", image, from, to }) => ({ file, line, pin, image, from, to }));
  return [...new Map(changes.map((change) => [`${change.file}\0${change.pin}`, change])).values()];
}

export function moment(time: number): string {
  return `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}
