import type { WarningsView } from "../../app/queries/schemas/warnings.ts";
import { columns, counted } from "../../core/format/text.ts";
import { minuteText, utcText } from "../../core/format/values.ts";
import { decisionLines } from "./log.ts";

const WRITERS_SHOWN = 10;

export function warningHeadline({ pushes, since }: WarningsView): string {
  return `${counted(pushes, "push", "pushes")} would have been refused since ${utcText(Date.parse(since ?? ""))}`;
}

/** What a trial in warn mode has shown. Once that is a week old, one line is left of it. */
export function warningLines(warnings: WarningsView): string[] {
  const { pushes, isRecent, byRule, writers, byWriter, latest } = warnings;
  const all = "See: highwater log --verdict warn";
  if (pushes === 0) return [];
  if (!isRecent) return ["", `${warningHeadline(warnings)}, none in the last week. ${all}`];
  const totals = (it: { pushes: number; lastTime: string }): string[] => [
    it.pushes.toLocaleString("en"),
    minuteText(Date.parse(it.lastTime)),
  ];
  const shown = byWriter.slice(0, WRITERS_SHOWN);
  const lines = [
    ...columns([["RULE", "PUSHES", "LAST (UTC)"], ...byRule.map((it) => [it.rule, ...totals(it)])]),
    "",
    ...columns([
      ["WRITER", "REPOSITORY", "RULES", "PUSHES", "LAST (UTC)"],
      ...shown.map((it) => [it.writer, it.repositoryName, it.rules.join(", "), ...totals(it)]),
    ]),
    ...(writers > shown.length ? [`And ${counted(writers - shown.length, "more writer")}.`] : []),
    "",
    ...decisionLines(latest),
    all,
  ];
  return ["", "Would have been refused", ...lines.map((line) => line && `  ${line}`)];
}
