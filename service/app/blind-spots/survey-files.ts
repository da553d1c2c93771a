import { holdsVersions } from "../../core/pins/files/unreadable.ts";
import { isIgnored } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { FileReader } from "../history/file-reader.ts";

/** What the gate makes of a commit's files, outside `ignore`. */
export interface FileSurvey {
  hasPins: boolean;
  unreadable: { file: string; problem: string }[];
}

/** How many files are in memory at once. */
const BATCH = 500;

export async function surveyFiles(repository: Repository, commit: string, policy: Policy): Promise<FileSurvey> {
  const paths = (await repository.files(commit)).filter(({ path }) => !isIgnored(policy, path));
  const reader = new FileReader(repository, { final: true, customPins: policy.pins }, Number.POSITIVE_INFINITY);
  const survey: FileSurvey = { hasPins: false, unreadable: [] };
  for (let start = 0; start < paths.length; start += BATCH) {
    for (const { path, after } of (await reader.changes([paths.slice(start, start + BATCH)])).flat()) {
      survey.hasPins ||= holdsVersions(after?.filePins);
      if (after?.filePins.problem) survey.unreadable.push({ file: path, problem: after.filePins.problem });
    }
  }
  return survey;
}
