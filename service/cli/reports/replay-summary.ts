import type { Replayed } from "../../app/gate/replay.ts";
import type { Coverage } from "../../core/blind-spots/coverage.ts";
import { blindSpotsYaml, coverageSentences } from "../../core/blind-spots/text.ts";
import { counted, printable, share } from "../../core/format/text.ts";
import type { Level } from "../../core/judge/finding.ts";
import { isJudged } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import { mayRollBack } from "../../core/policy/writers.ts";
import { downgradesOf, episodesOf } from "./replay-episodes.ts";
import { automationExamples, exampleSection, latestExamples } from "./replay-examples.ts";
import { ruleTable, writerTable } from "./replay-tables.ts";
import { asEnforced, grouped, isRefused, type JudgedCommit } from "./replay-tally.ts";

/** Answers "what would the gate have stopped here?". */
export function replayReport(branch: string, replayed: Replayed[], policy: Policy, coverage: Coverage): string[] {
  const judged = asEnforced(replayed, policy);
  const opening = `Replayed ${counted(replayed.length, "commit")} of ${printable(branch)}.`;
  const seen = coverageSentences(coverage);
  const blindSpots = exampleSection(BLIND_SPOTS, blindSpotsYaml(coverage));
  if (judged.length === 0) return [opening, nothingToJudge(replayed, policy), ...seen, ...blindSpots];

  const changing = judged.filter(({ changesVersion }) => changesVersion);
  const bots = judged.filter(({ automation }) => automation);
  const people = judged.filter(({ automation }) => !automation);
  const refused = judged.filter(isRefused);
  const refusedBots = bots.filter(isRefused);
  const episodes = episodesOf(refusedBots);
  return [
    `${opening} ${changing.length.toLocaleString("en")} changed a pinned version.`,
    ...seen,
    ...verdictLines(refused),
    automationLine(bots, episodes.length),
    ...peopleLines(people),
    ...acceptedLine(judged, "warn", "Accepted with a warning"),
    ...acceptedLine(judged, "allow", "Accepted as a declared rollback"),
    ...ruleTable(refused),
    ...writerTable("Automation", bots),
    ...writerTable("People", people),
    ...automationExamples(episodes, downgradesOf(refusedBots, replayed)),
    ...exampleSection("People's latest refusals:", latestExamples(people.filter(isRefused))),
    ...(refused.length > 0 ? ["", ...CAVEAT] : []),
    ...blindSpots,
    ...exampleSection("Next:", nextSteps(judged, policy)),
  ];
}

const BLIND_SPOTS = 'Not guarded, the most frequent first. Add an entry to .highwater.yaml, or its paths to "ignore":';

const CAVEAT = [
  "Commit dates stand in for push times, and pushers are unknown. Each refused commit did land, so later ones are",
  "judged on top of it. Behind the gate, many of those would never have been made.",
];

function nothingToJudge(replayed: Replayed[], policy: Policy): string {
  const pins = replayed.flatMap(({ entry }) => entry.events.map(({ pin }) => pin));
  if (pins.length === 0) {
    return "Found no pins, so there was nothing to judge. Check that this is the branch with your manifests.";
  }
  if (!pins.some((pin) => isJudged(policy, pin))) {
    return 'All pins are in files under "ignore" in the policy, or of a kind that is off, so there was nothing to judge.';
  }
  return 'No commit changed a pinned version, so there was nothing to judge. "highwater pins" lists the pins.';
}

function verdictLines(refused: JudgedCommit[]): string[] {
  if (refused.length === 0) return ["The gate would have refused none."];
  const spared = refused.filter(({ isSpared }) => isSpared).length;
  if (spared === 0) return [`The gate would have refused ${counted(refused.length, "commit")}.`];
  const which = spared === refused.length ? "all" : spared.toLocaleString("en");
  return [
    `Enforcing, the gate would have refused ${counted(refused.length, "commit")}.`,
    `The policy's "mode: warn" turns ${which} of these refusals into warnings. They count as refused below.`,
  ];
}

function automationLine(bots: JudgedCommit[], episodes: number): string {
  if (bots.length === 0) return "  Automation: no writer that changed a pin was recognised as such.";
  const refused = bots.filter(isRefused).length;
  const passing = `${share(bots.length - refused, bots.length)} of ${counted(bots.length, "commit")} pass`;
  const stopped = refused > 0 ? ` ${refused.toLocaleString("en")} refused, in ${counted(episodes, "episode")}.` : "";
  return `  Automation: ${passing}.${stopped}`;
}

function peopleLines(people: JudgedCommit[]): string[] {
  if (people.length === 0) return [];
  const refused = people.filter(isRefused);
  const undeclared = refused.filter(({ refusals }) => refusals.every(({ rule }) => rule === "downgrade")).length;
  const advice = ` ${counted(undeclared, "downgrade")} needed only a "Rollback: <reason>" line in the message.`;
  const count = `${refused.length.toLocaleString("en")} of ${counted(people.length, "commit")} refused`;
  return [`  People: ${count}.${undeclared > 0 ? advice : ""}`];
}

function acceptedLine(judged: JudgedCommit[], level: Level, title: string): string[] {
  const rulesOf = ({ findings }: JudgedCommit): string[] =>
    findings.filter((it) => it.level === level).map((it) => it.rule);
  const commits = judged.filter((commit) => !isRefused(commit) && rulesOf(commit).length > 0);
  if (commits.length === 0) return [];
  const rules = grouped(commits, rulesOf).map(([rule, own]) => `${rule} ${own.length.toLocaleString("en")}`);
  return [`  ${title}: ${counted(commits.length, "commit")}${level === "warn" ? ` (${rules.join(", ")})` : ""}.`];
}

function nextSteps(judged: JudgedCommit[], policy: Policy): string[] {
  const refused = judged.filter(isRefused);
  const isRestricted = [policy, ...policy.overrides].some(
    ({ rollbackBy }) => rollbackBy && !mayRollBack(rollbackBy, undefined),
  );
  const steps = [
    judged.some(({ findings }) => findings.length > 0) &&
      'See every finding with --format jsonl, and one pin\'s history with "highwater explain IMAGE".',
    judged.some(({ automation }) => !automation) &&
      'If a writer under People is a bot, list it under "automation" in .highwater.yaml.',
    refused.length > 0 &&
      isRestricted &&
      'Git keeps no pushers, so "rollbackBy" admitted nobody here. To count declared rollbacks, replay without it.',
    refused.length > 0 && 'If a refusal is wrong, draft a policy with "highwater init" and try it with --policy FILE.',
    policy.mode === "warn"
      ? 'To have the gate refuse pushes, set "mode: enforce" in .highwater.yaml.'
      : 'To guard the repository, run "highwater serve" and "highwater install". For a trial, set "mode: warn" first.',
  ];
  return steps.filter(Boolean).map((step) => `  - ${step}`);
}
