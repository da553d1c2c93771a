import { counted, printable } from "../../core/format/text.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import { RULES } from "../../core/rules/index.ts";
import { grouped, isRefused, type JudgedCommit } from "./replay-tally.ts";

const LISTED_WRITERS = 5;

type Row = [label: string, counts: number[], note?: string];

function table(heading: string, columns: string[], rows: Row[]): string[] {
  if (rows.length === 0) return [];
  const width = Math.max(heading.length, ...rows.map(([label]) => label.length + 2));
  const line = (label: string, cells: string[], note = ""): string =>
    `${label.padEnd(width)}${cells.map((cell) => cell.padStart(12)).join("")}  ${note}`.trimEnd();
  const cellsOf = (counts: number[]): string[] => counts.map((count) => count.toLocaleString("en"));
  return [
    "",
    line(heading, columns),
    ...rows.map(([label, counts, note]) => line(`  ${label}`, cellsOf(counts), note)),
  ];
}

export function ruleTable(refused: JudgedCommit[]): string[] {
  const rows = grouped(refused, ({ refusals }) => refusals.map(({ rule }) => rule)).map(([rule, commits]): Row => {
    const automated = commits.filter(({ automation }) => automation).length;
    return [`[${rule}]`, [automated, commits.length - automated], RULES.find(({ id }) => id === rule)?.summary];
  });
  const overlaps = refused.some(({ refusals }) => refusals.some(({ rule }) => rule !== refusals[0]?.rule));
  return [
    ...table("Refused, by rule", ["automation", "people"], rows),
    ...(overlaps ? ["  A commit counts under each rule that it breaks."] : []),
  ];
}

/** The most refused first, then the busiest: a busy "person" is often a bot that the policy should name. */
export function writerTable(heading: string, judged: JudgedCommit[]): string[] {
  const writers = grouped(judged, ({ entry }) => [writerLabel(entry.step.writer)])
    .map(([name, commits]) => ({ name, commits, refused: commits.filter(isRefused).length }))
    .sort((a, b) => b.refused - a.refused);
  const row = (label: string, commits: JudgedCommit[]): Row => [
    label,
    [commits.filter(isRefused).length, commits.length],
  ];
  const rows = writers.slice(0, LISTED_WRITERS).map(({ name, commits }) => row(printable(name), commits));
  const others = writers.slice(LISTED_WRITERS);
  const theirs = others.flatMap(({ commits }) => commits);
  if (others.length > 0) rows.push(row(counted(others.length, "other"), theirs));
  return table(heading, ["refused", "commits"], rows);
}
