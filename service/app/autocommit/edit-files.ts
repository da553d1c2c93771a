import { groupBy } from "../../core/group-by.ts";
import type { CustomPin } from "../../core/pins/types.ts";
import { customPinsFor } from "../../core/policy/custom-pins.ts";
import type { Repository } from "../../infra/git/repository.ts";
import type { StepReader } from "../history/step-reader.ts";
import { updatedPin } from "./groups.ts";
import type { BatchPlan } from "./plan.ts";

/** Makes the chosen edits. A group that cannot be edited safely moves to `leftOut`. */
export async function editFiles(
  reader: StepReader,
  repository: Repository,
  base: string,
  plan: BatchPlan,
  customPins: CustomPin[],
): Promise<{ plan: BatchPlan; files: Map<string, Buffer> }> {
  const byFile = groupBy(plan.chosen, ({ items }) => items[0]?.current?.file ?? "");
  const result: BatchPlan = { ...plan, chosen: [], leftOut: [...plan.leftOut] };
  const files = new Map<string, Buffer>();
  const blobs = byFile.size === 0 ? [] : (await repository.files(base)).filter(({ path }) => byFile.has(path));
  for (const [file, groups] of byFile) {
    const blob = blobs.find(({ path }) => path === file)?.after;
    const [object] = blob ? await repository.objects([blob]) : [];
    const edits = groups.map(({ items }) =>
      items.map(updatedPin).map(({ key, tag, digest }) => ({ key, tag, digest })),
    );
    // A name that is not valid UTF-8 lost bytes in decoding, so writing to it would add a second file.
    const isNameLost = file.includes("\ufffd");
    const unread = isNameLost ? "the file's name is not valid UTF-8" : "the file cannot be read";
    const edited = isNameLost
      ? undefined
      : object?.content && (await reader.edit(file, object.content, edits, customPinsFor(customPins, file)));
    for (const [index, group] of groups.entries()) {
      const problem = edited ? edited.problems[index] : unread;
      if (problem) result.leftOut.push({ group, reason: `It cannot be edited safely: ${problem}.` });
      else result.chosen.push(group);
    }
    if (edited?.problems.some((problem) => !problem)) files.set(file, Buffer.from(edited.bytes));
  }
  return { plan: result, files };
}
