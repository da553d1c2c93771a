import { retold } from "../../core/decisions/retold.ts";
import { counted, printable } from "../../core/format/text.ts";
import { changeText } from "../../core/judge/text.ts";
import { kindOf } from "../../core/pins/kind.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import type { BatchChange, BatchRecord } from "../../infra/store/autocommit-store.ts";
import type { UpdateGroup } from "./groups.ts";
import type { BatchPlan } from "./plan.ts";

const MAX_SUBJECT_LENGTH = 72;

function outcomesOf({ queued, items }: UpdateGroup): BatchChange[] {
  return items.map(({ update: { before, after }, current = before }) => {
    const { file, line, key: pin, image } = current;
    // Where only the digest changes, the tags alone would say nothing.
    const shown = (it: typeof after): string =>
      current.tag === after.tag ? `${it.tag}@${it.digest.slice(0, 19)}` : it.tag;
    return {
      file,
      line,
      pin,
      kind: kindOf(current),
      image,
      from: shown(current),
      to: shown(after),
      writer: writerLabel(queued.writer),
      way: queued.way,
    };
  });
}

/** A change that only waits has no outcome yet, so it is in no record. */
export function recordOf(branch: string, { chosen, leftOut }: BatchPlan, time: number): BatchRecord {
  const dropped = leftOut.filter(({ retryAt }) => retryAt === undefined);
  return {
    branch,
    time,
    landed: chosen.flatMap(outcomesOf),
    leftOut: dropped.flatMap(({ group, reason }) => outcomesOf(group).map((it) => ({ ...it, reason: retold(reason) }))),
  };
}

/**
 * Text from pushes is escaped, and in the body it stays on lines that start with a dash, so it cannot declare a
 * rollback.
 */
export function commitMessage({ landed, leftOut }: BatchRecord): string {
  const safe = (text: string): string => printable(text).replaceAll("This reverts commit", "This reverts  commit");
  const line = (outcome: BatchChange): string =>
    `- ${outcome.file}: ${changeText(outcome)}, for ${outcome.writer} (${outcome.way})`;
  const [first] = landed;
  const single = first && landed.length === 1 ? safe(`Update ${first.image || first.file} to ${first.to}`) : "";
  const allImages = landed.every((it) => kindOf(it) === "image");
  const subject =
    single && single.length <= MAX_SUBJECT_LENGTH
      ? single
      : `Update ${counted(landed.length, allImages ? "image version" : "version")}`;
  const left = leftOut.map((outcome) => safe(`${line(outcome)}: ${outcome.reason}`));
  const body = [
    "Landed:",
    ...landed.map((outcome) => safe(line(outcome))),
    ...(left.length > 0 ? ["", "Left out:", ...left] : []),
  ];
  return `${subject}\n\n${body.join("\n")}\n`;
}
