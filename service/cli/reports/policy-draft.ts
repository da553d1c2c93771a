import type { Coverage } from "../../core/blind-spots/coverage.ts";
import { blindSpotsYaml, coverageSentences } from "../../core/blind-spots/text.ts";
import { counted, printable } from "../../core/format/text.ts";
import { dayText, imageText } from "../../core/format/values.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { originLines, settingOrigins } from "../../core/policy/origins.ts";
import { type BasePolicy, POLICY_FILE, type Policy, type Writer } from "../../core/policy/types.ts";
import type { Author, Authors } from "../local/authors.ts";
import type { Contention } from "../local/contention.ts";
import type { EvidenceNeeds } from "../local/evidence-needs.ts";
import { authorGlob, type HistorySummary, MAX_LISTED_AUTHORS } from "../local/history-summary.ts";
import { comment, LISTED, listed } from "./draft-comments.ts";
import { digestsDraft, hashesDraft } from "./evidence-draft.ts";

const MODE_COMMENT = comment(
  'With "warn", findings are reported and the push is accepted. With "enforce", it is refused. To see what this file',
  `would have found, run "highwater replay --policy ${POLICY_FILE}".`,
);

const SETTINGS = [
  ...comment(
    "Charts, and other versions such as git refs, are often lowered on purpose. Each is enforce, warn or off.",
  ),
  "kinds: {chart: warn, other: warn}",
  "",
  ...comment(
    "Other settings, at their defaults:",
    "branches: [main, master]  # the default branch is always guarded",
    "ignore: []                # paths that are not judged",
    'rollbackBy: ["*"]         # pushers who may roll back, and change this file',
    "window: 60s               # automation's wait after other automation changed a pin",
    "flap: 10m                 # its wait before going back to a value that a pin left",
    "hold: 24h                 # its wait before undoing a rollback",
  ),
];

/** Returns the lines of a valid policy file, with the history summary in its comments. */
export function policyDraft(
  summary: HistorySummary,
  coverage: Coverage,
  needs: EvidenceNeeds,
  mode: Policy["mode"] | undefined,
): string[] {
  const { base } = summary.policy.layers;
  const basis = `${counted(summary.commits, "commit")} and ${counted(summary.pins, "pin")}`;
  const sections = [
    [...comment(`Highwater's policy, drafted from ${basis}. A pin is one place that names a version.`), "version: 1"],
    comment(...sourceIgnoreAdvice(summary)),
    mode || !base ? [...MODE_COMMENT, `mode: ${mode ?? "enforce"}`] : [],
    base ? inherited(base) : SETTINGS,
    base?.fixed.includes("automation") ? [] : automation(summary.authors, base),
    blindSpots(coverage, base),
    hashesDraft(needs),
    digestsDraft(needs),
    comment(...belowFloor(summary)),
    comment(...shared(summary)),
    comment(...sharedNameAdvice(summary)),
  ];
  return sections.filter((lines) => lines.length > 0).flatMap((lines, index) => (index ? ["", ...lines] : lines));
}

/** The draft repeats none of these, so that it follows the base policy when that changes. */
function inherited({ policy }: BasePolicy): string[] {
  return comment(
    "This file lies on top of a base policy. A key that is set here replaces that policy's, lists too, unless it is fixed.",
    ...originLines(settingOrigins(policy)).map((line) => `  ${line}`),
  );
}

export function sourceIgnoreAdvice({ rootSyncs }: HistorySummary): string[] {
  if (rootSyncs.length === 0) return [];
  return [
    "These Flux Kustomizations sync the root of their source, unless a patch gives them a path:",
    ...listed(rootSyncs, ({ file, source }) => [`${file} (GitRepository ${source})`]),
    "If the source is this repository, Flux will take the policy for a manifest and fail. To prevent that, add",
    "this line to .sourceignore at the root, in the same commit:",
    `  /${POLICY_FILE}`,
  ];
}

function fullName({ name, email }: Writer): string {
  return `${name} <${email}>`.trim();
}

function place({ file, image, kind }: PlacedPin): string {
  return `${file}  ${imageText(image, kind)}`;
}

function automation({ known, likely, possible }: Authors, base: BasePolicy | undefined): string[] {
  const activity = ({ updates, last }: Author): string => `${counted(updates, "update")}, the last on ${dayText(last)}`;
  const entry = (prefix: string, author: Author): string =>
    `  ${prefix}- ${JSON.stringify(authorGlob(author.writer))}  ${comment(`<${author.writer.email}>, ${activity(author)}`)}`;
  const found = listed(known, (it) => [`${fullName(it.writer)}: ${activity(it)}`], MAX_LISTED_AUTHORS);
  const heading = comment(
    "Only automation has to wait, and only its downgrades leave the floor where it was.",
    ...(known.length > 0
      ? ["These authors are known as automation by their names, and need no entry:", ...found]
      : ["No author who changed a version is known as automation by name."]),
  );
  if (likely.length + possible.length === 0) {
    const key = base ? "# automation: []" : "automation: []";
    return [...heading, ...comment("List any other bots here, by author name, email or pusher."), key];
  }
  return [
    ...heading,
    ...comment("Nearly every commit of the authors below changes versions. Keep or uncomment those that are bots."),
    "automation:",
    ...(base?.policy.automation ?? []).map((glob) => `  - ${JSON.stringify(glob)}  # from the base policy`),
    ...likely.slice(0, MAX_LISTED_AUTHORS).map((author) => entry("", author)),
    ...possible.slice(0, LISTED).map((author) => entry("# ", author)),
  ];
}

function blindSpots(coverage: Coverage, base: BasePolicy | undefined): string[] {
  const yaml = blindSpotsYaml(coverage);
  const advice = base?.fixed.includes("pins")
    ? 'The base policy fixes "pins", so add the entries to guard there.'
    : 'Uncomment "pins" and the entries to guard, or list their paths under "ignore".';
  return [
    ...comment(...coverageSentences(coverage)),
    ...(yaml.length > 0 ? comment(advice) : []),
    // Not shortened as other comments are, since an entry must stay whole.
    ...yaml.map((line) => `# ${printable(line)}`),
  ];
}

function belowFloor(summary: HistorySummary): string[] {
  if (summary.belowFloor.length === 0) return ["No pin sits below its floor, the highest tag that it has held."];
  return [
    `Below the floor (the highest tag held, less deliberate rollbacks): ${counted(summary.belowFloor.length, "pin")}.`,
    "Each may stay as it is. A new tag that is still below the floor is a downgrade, though upgrades only warn after",
    'seven days below it. To lower a floor, a person puts the line "Rollback: <reason>" in the message of the next change.',
    '"highwater explain FILE" shows what happened.',
    ...listed(summary.belowFloor, ({ event, floor }) => [
      place(event.pin),
      `  ${event.pin.tag}, floor ${floor?.pin.tag}`,
    ]),
  ];
}

function contended(noun: string): (contention: Contention) => string[] {
  return ({ pin, writers, count, last }) => [
    place(pin),
    `  ${counted(count, noun)}, the last on ${dayText(last)}: ${writers.map(fullName).join(", ")}`,
  ];
}

function shared(summary: HistorySummary): string[] {
  if (summary.shared.length === 0) return ["No two automated writers take turns at a pin."];
  return [
    `Automated writers take turns at ${counted(summary.shared.length, "pin")}. "window" makes each wait for the other.`,
    "If they want different versions, give each a pin of its own.",
    ...listed(summary.shared, contended("turn")),
  ];
}

function sharedNameAdvice({ selfUndoing, sharedAuthors }: HistorySummary): string[] {
  if (selfUndoing.length + sharedAuthors.length === 0) return [];
  return [
    "Git does not show whether an author below is one writer or several. If it is several that write the same pins,",
    '"window" tells them apart only if each has its own pusher (a deploy key) or author (spec.git.commit.author in its',
    'ImageUpdateAutomation). "downgrade" and "flap" work either way.',
    ...sharedAuthors
      .slice(0, LISTED)
      .flatMap(({ author, files }) => [
        `${files.length} ImageUpdateAutomations commit as ${author}:`,
        ...listed([...new Set(files)], (file) => [file]),
      ]),
    ...(selfUndoing.length > 0
      ? [`One author undid its own change within an hour at ${counted(selfUndoing.length, "pin")}:`]
      : []),
    ...listed(selfUndoing, contended("time")),
  ];
}
