import { printable } from "../format/text.ts";
import { shortId, withKind } from "../format/values.ts";
import { type Finding, type Judgement, type PassingChange, verdictOf } from "./finding.ts";

export function changeText(
  { kind, image, from, to }: Pick<PassingChange, "kind" | "image" | "from" | "to">,
  gap = " ",
): string {
  const change = from || to ? `${from || "(no tag)"} -> ${to || "(no tag)"}` : "";
  return [change ? withKind(image, kind) : image, change].filter(Boolean).join(gap);
}

export function findingLines(finding: Finding): string[] {
  const { rule, level, file, line, commit, writer, message, remedy } = finding;
  const suffix = { refuse: "", warn: ", warning", allow: ", allowed" }[level];
  const heading = [
    `[${rule}] ${file}:${line}`,
    changeText(finding, "  "),
    `(commit ${shortId(commit)}, ${writer}${suffix})`,
  ];
  return [`  ${heading.filter(Boolean).join("  ")}`, `      ${message}`, ...(remedy ? [`      ${remedy}`] : [])].map(
    printable,
  );
}

/** The lines shown to the pusher for one ref. If any ref of a push is refused, git rejects them all. */
export function judgementLines(ref: string, { findings, passing }: Judgement, isPushRefused: boolean): string[] {
  const heldUp = isPushRefused
    ? passing.map(
        (change) =>
          `  ${change.salvaged ? "Salvaged, in a commit of its own" : "Held up with it"}: ${changeText({ ...change, image: change.image || change.file })}`,
      )
    : [];
  if (findings.length === 0 && heldUp.length === 0) return [];
  const hasWarning = findings.some(({ level }) => level === "warn");
  let outcome = hasWarning ? `accepted ${ref} with warnings` : `accepted ${ref}`;
  if (isPushRefused) outcome = verdictOf(findings) === "refuse" ? `refused ${ref}` : `held up ${ref}`;
  return [printable(`highwater: ${outcome}`), ...findings.flatMap(findingLines), ...heldUp.map(printable)];
}

const LISTED = 3;

export function listOfChanges(changes: PassingChange[]): string {
  const listed = changes
    .slice(0, LISTED)
    .map((change) => `${changeText(change)} (${change.file}:${change.line})`.trim());
  return listed.join(", ") + (changes.length > LISTED ? ` and ${changes.length - LISTED} more` : "");
}
