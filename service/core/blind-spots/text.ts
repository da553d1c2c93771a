import { counted, share } from "../format/text.ts";
import { valueText } from "../format/values.ts";
import { MAX_COMPARED_MIB } from "../limits.ts";
import type { BlindSpot, Coverage } from "./coverage.ts";
import { entryLines } from "./suggest.ts";
import { type LineToken, tagAndDigest } from "./tokens.ts";

const LISTED_SPOTS = 10;
const LONGEST_VALUE = 40;

/** The guarded share, in sentences. */
export function coverageSentences(coverage: Coverage): string[] {
  const { commits, isPartial, isOfAllWriters, guarded, warned, unguarded, unread } = coverage;
  const total = guarded + unguarded;
  const within = isPartial ? ` in the latest ${counted(commits, "commit")}` : "";
  const gaps =
    unread > 0
      ? [`Not looked at: ${counted(unread, "edit")} of files that are missing or over ${MAX_COMPARED_MIB} MiB.`]
      : [];
  if (total === 0) return [`Found no change of a version${within}, so cannot tell how much is guarded.`, ...gaps];
  const changes = `${isOfAllWriters ? "all writers'" : "automation's"} ${counted(total, "version change")}`;
  const rest = unguarded > 0 ? ` It does not see the other ${unguarded.toLocaleString("en")}.` : "";
  return [
    ...(isOfAllWriters ? [`No writer that changed a version${within} is recognised as automation.`] : []),
    `The gate guards ${share(guarded, total)} of ${changes}${within}.${rest}`,
    ...(warned > 0 ? [`For ${share(warned, guarded)} of the guarded ones it only warns, because of "kinds".`] : []),
    ...gaps,
  ];
}

/** The most frequent blind spots, as the policy's `pins` key. The caller must make each line printable. */
export function blindSpotsYaml({ spots, unguarded }: Coverage, limit = LISTED_SPOTS): string[] {
  const listed = spots.slice(0, limit);
  if (listed.length === 0) return [];
  const rest = listed.reduce((left, { count }) => left - count, unguarded);
  const lines = listed.flatMap((spot) => [
    `# ${spotText(spot)}`,
    ...(spot.entry ? entryLines(spot.entry) : ["#   Found no entry that reads this value."]),
  ]);
  if (rest > 0) lines.push(`# And ${counted(rest, "change")} in other places.`);
  return ["pins:", ...lines.map((line) => `  ${line}`)];
}

function spotText({ count, files, example: { file, line, from, to } }: BlindSpot): string {
  const spread = files.length > 1 ? ` in ${counted(files.length, "file")}` : "";
  return `${counted(count, "change")}${spread}, as at ${file}:${line}: ${shown(from)} -> ${shown(to)}`;
}

function shown(token: LineToken): string {
  const text = valueText(tagAndDigest(token));
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}...` : text;
}
