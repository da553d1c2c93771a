import { isIgnored } from "../policy/settings.ts";
import type { Policy } from "../policy/types.ts";
import { verdictOf } from "../rules/finding.ts";
import { changesValue } from "../rules/move.ts";
import type { Replayed } from "../rules/replay.ts";
import { counted } from "./counted.ts";
import { findingLines } from "./text.ts";

const EXAMPLES = 5;

export function replayReport(branch: string, replayed: Replayed[], policy: Policy): string[] {
  const changing = replayed.filter(({ entry }) =>
    entry.events.some((event) => changesValue(event) && !isIgnored(policy, event.pin.file)),
  );
  const refused = replayed.filter(({ findings }) => verdictOf(findings) === "refuse");
  const findings = refused.flatMap((commit) => commit.findings).filter(({ level }) => level === "refuse");
  const rules = [...new Set(findings.map(({ rule }) => rule))];
  return [
    `Replayed ${counted(replayed.length, "commit")} of ${branch}. ${changing.length.toLocaleString("en")} changed an image's version.`,
    `The gate would have refused ${counted(refused.length, "commit")}.`,
    ...rules.map((rule) => `  [${rule}] ${counted(findings.filter((it) => it.rule === rule).length, "change")}`),
    ...(findings.length > 0 ? ["", "The latest:", ...findings.slice(-EXAMPLES).flatMap(findingLines)] : []),
    ...(findings.length > 0 ? ["", "For every finding, add --format jsonl."] : []),
  ];
}
