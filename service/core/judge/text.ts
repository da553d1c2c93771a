import { counted, printable } from "../format/text.ts";
import { shortId, valueText, withKind } from "../format/values.ts";
import { groupBy } from "../group-by.ts";
import { MAX_LISTED } from "../limits.ts";
import { type Finding, type Judgement, type PassingChange, splitSalvaged, verdictOf } from "./finding.ts";

type Values = Pick<PassingChange, "from" | "to" | "fromDigest" | "digest">;

/** The old and the new value. Digests are shown only where the tags alone would not tell what changed. */
export function valuesOf({ from, to, fromDigest = "", digest = "" }: Values): [string, string] {
  if (fromDigest === digest || (from && to && from !== to)) return [from, to];
  const shown = (tag: string, own: string): string => (own ? valueText({ tag, digest: own }) : tag);
  return [shown(from, fromDigest), shown(to, digest)];
}

export function changeText(change: Values & Pick<PassingChange, "kind" | "image">, gap = " "): string {
  const { kind, image } = change;
  const [from, to] = valuesOf(change);
  const values = from || to ? `${from || "(no tag)"} -> ${to || "(no tag)"}` : "";
  return [values ? withKind(image, kind) : image, values].filter(Boolean).join(gap);
}

/** The end of a hold comes before other warnings, so that it is never left unsaid. */
function weightOf({ level, endsHold }: Finding): number {
  return { refuse: 3, warn: endsHold ? 2 : 1, allow: 0 }[level];
}

/** The findings that a message has room for, with refusals before the rest, and a sentence that counts the others. */
export function listedFindings(findings: Finding[]): { listed: Finding[]; rest?: string } {
  if (findings.length <= MAX_LISTED) return { listed: findings };
  const ordered = findings.toSorted((a, b) => weightOf(b) - weightOf(a));
  const others = ordered.slice(MAX_LISTED);
  const byRule = [...groupBy(others, ({ rule }) => rule)].map(
    ([rule, own]) => `${rule} ${own.length.toLocaleString("en")}`,
  );
  return {
    listed: ordered.slice(0, MAX_LISTED),
    rest: `And ${counted(others.length, "more finding")}: ${byRule.join(", ")}.`,
  };
}

/** A line for each of the first items, and one that counts the rest. */
export function listedLines<T>(label: string, items: T[], describe: (item: T) => string): string[] {
  const lines = items.slice(0, MAX_LISTED).map((item) => printable(`  ${label}: ${describe(item)}`));
  return items.length > MAX_LISTED
    ? [...lines, `  ${label}: ${counted(items.length - MAX_LISTED, "more change")}`]
    : lines;
}

/** The findings of one message. */
export function findingListLines(findings: Finding[]): string[] {
  const { listed, rest } = listedFindings(findings);
  return [...listed.flatMap(findingLines), ...(rest ? [`  ${rest}`] : [])];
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

export const LACKS_EVIDENCE = "The policy requires evidence, and a source or a registry could not be asked.";

/** The lines shown to the pusher for one ref. If any ref of a push is refused, git rejects them all. */
export function judgementLines(ref: string, { findings, passing }: Judgement, isPushRefused: boolean): string[] {
  const { salvaged, heldUp } = splitSalvaged(isPushRefused ? passing : []);
  const describe = (change: PassingChange): string => changeText({ ...change, image: change.image || change.file });
  const others = [
    ...listedLines("Salvaged, in a commit of its own", salvaged, describe),
    ...listedLines("Held up with it", heldUp, describe),
  ];
  if (findings.length === 0 && others.length === 0) return [];
  const hasWarning = findings.some(({ level }) => level === "warn");
  let outcome = hasWarning ? `accepted ${ref} with warnings` : `accepted ${ref}`;
  if (isPushRefused) outcome = verdictOf(findings) === "refuse" ? `refused ${ref}` : `held up ${ref}`;
  const undecided = verdictOf(findings) === "undecided" ? [`  [undecided] ${LACKS_EVIDENCE}`] : [];
  return [printable(`highwater: ${outcome}`), ...undecided, ...findingListLines(findings), ...others];
}

const LISTED = 3;

export function listOfChanges(changes: PassingChange[]): string {
  const listed = changes
    .slice(0, LISTED)
    .map((change) => `${changeText(change)} (${change.file}:${change.line})`.trim());
  return listed.join(", ") + (changes.length > LISTED ? ` and ${changes.length - LISTED} more` : "");
}

/** On one line. A message may end in a declaration's reason, which need not end in a full stop. */
export function messageWithRemedy({ message, remedy }: Pick<Finding, "message" | "remedy">): string {
  return remedy ? `${message}${/[.!?]$/.test(message) ? "" : "."} ${remedy}` : message;
}
