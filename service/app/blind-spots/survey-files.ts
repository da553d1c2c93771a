import { holdsVersions } from "../../core/pins/files/unreadable.ts";
import { isIgnored } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { filesAt } from "../history/files-at.ts";

/** What the gate makes of a commit's files, outside `ignore`. */
export interface FileSurvey {
  hasPins: boolean;
  unreadable: { file: string; problem: string }[];
}

export async function surveyFiles(repository: Repository, commit: string, policy: Policy): Promise<FileSurvey> {
  const survey: FileSurvey = { hasPins: false, unreadable: [] };
  for await (const { path, filePins } of filesAt(repository, commit, policy.pins, (it) => !isIgnored(policy, it))) {
    survey.hasPins ||= holdsVersions(filePins);
    if (filePins.problem) survey.unreadable.push({ file: path, problem: filePins.problem });
  }
  return survey;
}
