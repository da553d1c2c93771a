import type { Repository } from "../../infra/git/repository.ts";
import type { StepReader } from "../history/step-reader.ts";
import type { UpdateGroup } from "./groups.ts";
import { type BatchPlan, targetOf } from "./plan.ts";

/** Makes the chosen edits. A bundle that cannot be edited safely moves to those that are left out. */
export async function editFiles(
  reader: StepReader,
  repository: Repository,
  base: string,
  plan: BatchPlan,
): Promise<{ plan: BatchPlan; files: Map<string, Buffer> }> {
  const byFile = new Map<string, UpdateGroup[]>();
  for (const bundle of plan.chosen) {
    const file = bundle.items[0]?.current?.file ?? "";
    byFile.set(file, [...(byFile.get(file) ?? []), bundle]);
  }
  const result: BatchPlan = { ...plan, chosen: [], leftOut: [...plan.leftOut] };
  const files = new Map<string, Buffer>();
  const blobs = byFile.size === 0 ? [] : (await repository.files(base)).filter(({ path }) => byFile.has(path));
  for (const [file, bundles] of byFile) {
    const blob = blobs.find(({ path }) => path === file)?.after;
    const [object] = blob ? await repository.objects([blob]) : [];
    const groups = bundles.map(({ items }) =>
      items.map(targetOf).map(({ key, tag, digest }) => ({ key, tag, digest })),
    );
    // Such a name was decoded with loss, so writing to it would add a second file.
    const isNameLost = file.includes("\ufffd");
    const unread = isNameLost ? "the file's name is not valid UTF-8" : "the file cannot be read";
    const edited = isNameLost ? undefined : object?.content && (await reader.edit(file, object.content, groups));
    for (const [index, bundle] of bundles.entries()) {
      const problem = edited ? edited.problems[index] : unread;
      if (problem) result.leftOut.push({ bundle, reason: `It cannot be edited safely: ${problem}.` });
      else result.chosen.push(bundle);
    }
    if (edited?.problems.some((problem) => !problem)) files.set(file, Buffer.from(edited.bytes));
  }
  return { plan: result, files };
}
