import type { PushJudgement } from "../../core/judge/finding.ts";
import { attributed, hasAutoCommitAuthor } from "../../core/ledger/attribution.ts";
import { asPushed, type Step } from "../../core/ledger/step.ts";
import { MAX_JUDGED_COMMITS } from "../../core/limits.ts";
import type { CustomPin } from "../../core/pins/types.ts";
import type { Repository } from "../../infra/git/repository.ts";
import type { LedgerStore } from "../../infra/store/ledger-store.ts";
import { takingTurns } from "../../infra/turns.ts";
import type { MainlineCommit } from "../history/mainline.ts";
import { type JudgeTarget, prepareJudge } from "./prepare-judge.ts";
import { alongMainline, type CommitSource, OverLimit, type PushDetails } from "./session.ts";

/** Collapses the commits into one forced step, which brings in all of them. */
function asForcePush(commits: MainlineCommit[]): MainlineCommit[] {
  const [first, last] = [commits[0], commits.at(-1)];
  if (!first || !last || first.forced) return commits;
  const brought = commits.flatMap((it) => [it.commit, ...(it.brought ?? [])]);
  return [{ commit: last.commit, previous: first.previous, brought, forced: true }];
}

/** Reads the steps from `base` to `tip`. More than `limit` of them throw `OverLimit`. */
export function readPushed(
  source: CommitSource,
  base: string | undefined,
  tip: string,
  customPins: CustomPin[],
  { branch, limit = MAX_JUDGED_COMMITS, isForced }: { branch?: string; limit?: number; isForced?: boolean } = {},
): Promise<Step[]> {
  return alongMainline(source, { branch, base, tip }, async (path) => {
    const commits = isForced ? asForcePush(path) : path;
    if (commits.length > limit) {
      const shown = MAX_JUDGED_COMMITS.toLocaleString("en");
      throw new OverLimit(`The push has more commits than the limit of ${shown}. Push them in parts.`);
    }
    const steps = await source.reader.read(source.repository, commits, { ...source.gapsFor(base, tip), customPins });
    return withParents(source.repository, steps);
  });
}

/** A merge's parents tell whether it brings back commits that the branch has lost. */
export async function withParents(repository: Repository, steps: Step[]): Promise<Step[]> {
  const commits = await repository.commits(steps.map(({ commit }) => commit));
  return steps.map((step, index) => {
    const parents = commits[index]?.parents ?? [];
    return parents.length > 1 ? { ...step, parents } : step;
  });
}

/** Judges steps as one push. By default it lands now. */
export async function judgeSteps(target: JudgeTarget, read: Step[], push: PushDetails): Promise<PushJudgement> {
  const pushed = asPushed(read, { ...push, time: push.time ?? Date.now() });
  const steps = (await push.amend?.(pushed, target.policy)) ?? pushed;
  return takingTurns((await prepareJudge(target, steps)).judgingPush(steps));
}

/** Makes each change in the service's own commits count as its original writer's. */
export async function withAttribution(store: LedgerStore, steps: Step[]): Promise<Step[]> {
  const result: Step[] = [];
  for (const step of steps) {
    const attribution = hasAutoCommitAuthor(step) ? await store.attribution(step.commit) : undefined;
    result.push(attribution ? attributed(step, attribution) : step);
  }
  return result;
}
