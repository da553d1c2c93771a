import { UserError } from "../../core/errors.ts";
import type { PushFacts, Step } from "../../core/ledger/step.ts";
import type { Policy } from "../../core/policy/types.ts";
import { type MissingIds, MissingObjects, type Repository } from "../../infra/git/repository.ts";
import type { KnownGaps } from "../history/blobs.ts";
import { type CommitRange, type MainlineCommit, mainline } from "../history/mainline.ts";
import type { RepoHandle } from "../history/repositories.ts";
import type { StepReader } from "../history/step-reader.ts";

/**
 * One branch of a push. `old` is only the client's claim, and is absent for a new branch. `tip` is absent for a
 * deletion.
 */
export interface BranchUpdate {
  branch: string;
  old: string | undefined;
  tip: string | undefined;
}

/** What the host reports of a push, apart from its commits. */
export interface PushDetails extends Partial<PushFacts> {
  /** Adds what the host knows of its commits and git does not, such as a label. */
  amend?(steps: Step[], policy: Policy): Step[] | Promise<Step[]>;
}

export interface Push extends PushDetails {
  updates: BranchUpdate[];
  /** The host's id of the pull request that it makes this push for. */
  pullId?: string;
}

/** The branches as the host reported them. Other pushes may have landed since. */
export interface HostView {
  defaultBranch: string;
  tips: Map<string, string>;
  /** For a branch, how long its ledger was before `tips` were read. This tells a stale view from a rewind. */
  knownLengths: Map<string, number>;
}

/** Where commits are read from. */
export interface CommitSource {
  repository: Repository;
  reader: StepReader;
  /** How to treat missing objects when reading the history from `base` to `tip`. */
  gapsFor(base: string | undefined, tip: string): KnownGaps;
}

/** One repository, during one request or one run of a job. */
export interface RepoSession extends CommitSource {
  handle: RepoHandle;
  view: HostView;
}

/** The host must send objects before the commits from `base` to `tip` can be read. */
export class NeedsObjects extends Error {
  constructor(
    readonly lack: MissingIds,
    readonly range?: { base: string | undefined; tip: string },
  ) {
    super(`objects are missing at or below ${range?.tip ?? lack.ancestry?.[0]}`);
  }
}

/** The host must read its tips again: what it sent is either stale, or shows that the branch was rewound. */
export class NeedsFreshTips extends Error {
  constructor(
    readonly branch: string,
    readonly length: number,
  ) {
    super(`${branch} keeps moving`);
  }
}

/** The push exceeds a limit. It is refused even where the hook accepts pushes during an outage. */
export class OverLimit extends UserError {}

/**
 * Runs `work` on the mainline from `base` to `tip`. If objects are missing, it throws `NeedsObjects` with that range.
 */
export async function alongMainline<T>(
  source: CommitSource,
  { branch, base, tip }: CommitRange,
  work: (commits: MainlineCommit[]) => Promise<T>,
): Promise<T> {
  try {
    // The host may have pruned an old tip. Its floors stay, and every file counts as added again.
    if (base !== undefined && source.gapsFor(base, tip).absent?.includes(base)) {
      return await work([{ commit: tip, forced: true }]);
    }
    return await work(await mainline(source.repository, { branch, base, tip }));
  } catch (error) {
    throw error instanceof MissingObjects ? new NeedsObjects(error.lack, { base, tip }) : error;
  }
}
