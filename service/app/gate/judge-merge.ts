import { UserError } from "../../core/errors.ts";
import type { PushJudgement } from "../../core/judge/finding.ts";
import type { Step } from "../../core/ledger/step.ts";
import type { CustomPin } from "../../core/pins/types.ts";
import { merge, whyNotMerged, withScratch } from "../../infra/git/merge.ts";
import { hasAncestor } from "../../infra/git/revisions.ts";
import { judgeSteps, readPushed } from "./judge-commits.ts";
import type { JudgeTarget } from "./prepare-judge.ts";
import type { CommitSource, PushDetails } from "./session.ts";

interface MergeInput extends PushDetails {
  /** The name of `base`, for a fast-forward. */
  branch?: string;
  base: string;
  head: string;
  /** The `pins` of the target's policy. */
  customPins: CustomPin[];
  /** If `head` contains `base`, judge its commits one by one. False for a pull request, which lands as one merge. */
  mayFastForward: boolean;
  /** The repository is the user's, so the trial merge must be written elsewhere. */
  isReadOnly?: boolean;
}

export interface MergeJudgement extends PushJudgement {
  isFastForward: boolean;
}

/** Git cannot make the merge, so there is nothing to judge. */
export class CannotMerge extends UserError {}

/**
 * Judges `head` landing on `base`, for a forge's check, the Action and `check`. The target is loaded last, since a
 * conflict is found much sooner than a long history is read.
 */
export async function judgeMerge(
  source: CommitSource,
  request: MergeInput,
  loadTarget: (steps: Step[]) => Promise<JudgeTarget>,
): Promise<MergeJudgement> {
  const { branch, base, head, customPins, mayFastForward, isReadOnly } = request;
  const { gitDir } = source.repository;
  const isFastForward = mayFastForward && (await hasAncestor(gitDir, head, base));
  let steps: Step[];
  if (isFastForward) steps = await readPushed(source, base, head, customPins, { branch });
  else if (isReadOnly) steps = await withScratch(gitDir, (repository) => readMerge({ ...source, repository }, request));
  else steps = await readMerge(source, request);
  return { ...(await judgeSteps(await loadTarget(steps), steps, request)), isFastForward };
}

/** The trial merge is thrown away, so its step takes the id and the author of `head`. */
async function readMerge(source: CommitSource, { base, head, customPins }: MergeInput): Promise<Step[]> {
  const [tip] = await source.repository.commits([head]);
  const merged = await merge(source.repository.gitDir, base, head);
  if (merged.kind !== "merged") throw new CannotMerge(whyNotMerged(merged));
  const steps = await readPushed(source, base, merged.commit, customPins);
  return steps.map((step) => ({ ...step, commit: head, writer: tip?.author ?? step.writer }));
}
