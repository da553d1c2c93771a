import { counted, printable } from "../format/text.ts";
import { withKind } from "../format/values.ts";
import type { Finding } from "./finding.ts";
import { listedFindings, messageWithRemedy, valuesOf } from "./text.ts";

/**
 * Escapes text for GitHub's Markdown, table cells included, so that it makes no markup, HTML, link, mention or emoji.
 */
export function markdownText(text: string): string {
  return printable(text)
    .replace(/[\\`*_[\]<>&|~!#$@]/g, (character) => `&#${character.charCodeAt(0)};`)
    .replace(/:(?=\/\/|[a-z+-][\w+-]*:)|(?<=www)\./gi, (character) => `${character}&#8203;`);
}

const MAX_CELL_LENGTH = 1000;
const ROOM_FOR_NOTE = 200;
const RESULTS = { refuse: "refused", warn: "warning", allow: "declared" };

function row(cells: string[]): string {
  const shortened = cells.map((cell) =>
    cell.length > MAX_CELL_LENGTH ? `${cell.slice(0, MAX_CELL_LENGTH)}...` : cell,
  );
  return `| ${shortened.map(markdownText).join(" | ")} |\n`;
}

/** A Markdown table with refusals first. Findings past the limit, or past `maxBytes`, are replaced by their count. */
export function findingsTable(findings: Finding[], maxBytes: number): string {
  if (findings.length === 0) return "";
  let table = `${row(["Rule", "Result", "Place", "Image", "From", "To", "Why"])}|---|---|---|---|---|---|---|\n`;
  let room = maxBytes - ROOM_FOR_NOTE - table.length;
  const ordered = findings.toSorted((a, b) => Number(b.level === "refuse") - Number(a.level === "refuse"));
  const { listed, rest } = listedFindings(ordered);
  for (const [index, finding] of listed.entries()) {
    const { rule, level, file, line, kind, image } = finding;
    const why = messageWithRemedy(finding);
    const next = row([rule, RESULTS[level], `${file}:${line}`, withKind(image, kind), ...valuesOf(finding), why]);
    room -= Buffer.byteLength(next);
    if (room < 0) return `${table}\nThere is no room for ${counted(ordered.length - index, "more finding")}.\n`;
    table += next;
  }
  return rest ? `${table}\n${rest}\n` : table;
}
