import { counted } from "../../core/format/text.ts";
import { dayText } from "../../core/format/values.ts";
import type { Finding } from "../../core/judge/finding.ts";
import { findingLines } from "../../core/judge/text.ts";
import { formatDuration } from "../../core/policy/duration.ts";
import type { Downgrade, Episode } from "./replay-episodes.ts";
import type { JudgedCommit } from "./replay-tally.ts";

const EXAMPLES = 3;

/** Leaves out the remedy, since advice on retrying is useless for a past commit. */
function example(title: string, finding: Finding | undefined): string[] {
  const lines = finding ? findingLines({ ...finding, remedy: undefined }) : [];
  return [`  ${title}`, ...lines.map((line) => `  ${line}`)];
}

export function exampleSection(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ["", title, ...lines] : [];
}

/** Shows each episode at most once, and at most one of the longest-lasting downgrades for each image. */
export function automationExamples(episodes: Episode[], downgrades: Downgrade[]): string[] {
  const runs = episodes
    .filter(({ commits }) => commits.length > 1)
    .sort((a, b) => b.commits.length - a.commits.length)
    .slice(0, EXAMPLES);
  const shown = new Set(runs);
  const episodeOf = new Map(episodes.flatMap((episode) => episode.commits.map((commit) => [commit, episode] as const)));
  const lasting: Downgrade[] = [];
  for (const downgrade of downgrades) {
    const episode = episodeOf.get(downgrade.commit);
    if (!episode || shown.has(episode) || lasting.length === EXAMPLES) continue;
    if (lasting.some(({ finding }) => finding.image && finding.image === downgrade.finding.image)) continue;
    shown.add(episode);
    lasting.push(downgrade);
  }
  const rest = episodes.filter((episode) => !shown.has(episode)).flatMap(({ commits }) => commits.slice(0, 1));
  return [
    ...exampleSection("Automation's largest episodes:", runs.flatMap(episodeLines)),
    ...exampleSection("Automation's longest-lasting downgrades:", lasting.flatMap(downgradeLines)),
    ...exampleSection("Automation's latest refusals:", shown.size < EXAMPLES ? latestExamples(rest) : []),
  ];
}

export function latestExamples(refused: JudgedCommit[]): string[] {
  return refused.slice(-EXAMPLES).flatMap(({ entry, refusals }) => example(dayText(entry.step.time), refusals[0]));
}

function episodeLines({ commits, pins, start, end }: Episode): string[] {
  const size = `${counted(commits.length, "commit")} in ${formatDuration(end - start)}, on ${counted(pins.size, "pin")}`;
  return example(`${dayText(start)}: ${size}, starting with`, commits[0]?.refusals[0]);
}

function downgradeLines({ commit, finding, lasted, isCurrent }: Downgrade): string[] {
  const stay = isCurrent ? "still in place" : `in place for ${formatDuration(lasted)}`;
  return example(`${dayText(commit.entry.step.time)}: ${stay}`, finding);
}
