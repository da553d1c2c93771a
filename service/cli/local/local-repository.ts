import { NeedsObjects } from "../../app/gate/session.ts";
import type { ReadOptions } from "../../app/history/file-reader.ts";
import { excerptFromGit } from "../../app/history/git-excerpt.ts";
import { type CommitRange, mainline } from "../../app/history/mainline.ts";
import { policyAt } from "../../app/history/policy-at.ts";
import { StepReader } from "../../app/history/step-reader.ts";
import { UserError } from "../../core/errors.ts";
import { Ledger } from "../../core/ledger/ledger.ts";
import { asFound, type Step } from "../../core/ledger/step.ts";
import type { BasePolicy, Policy } from "../../core/policy/types.ts";
import { MissingObjects, Repository } from "../../infra/git/repository.ts";
import { findGitDir } from "../../infra/git/revisions.ts";
import { type BasePolicyOptions, readBasePolicy } from "../../infra/policy/files.ts";
import { showProgress } from "../../infra/terminal.ts";

export interface LocalOptions extends BasePolicyOptions {
  directory: string;
}

export type BranchTip = Omit<CommitRange, "base">;

export type OnProgress = (done: number, total: number, ledger: Ledger) => void | Promise<void>;

/** A repository on this machine, read without a service. Nothing is written into it. */
export class LocalRepository {
  readonly reader = new StepReader();

  constructor(
    readonly repository: Repository,
    readonly basePolicy?: BasePolicy,
  ) {}

  get gitDir(): string {
    return this.repository.gitDir;
  }

  policyAt(commit: string): Promise<Policy> {
    return policyAt(this.repository, commit, this.basePolicy);
  }

  /** A branch's whole history. */
  async ledgerOf(branch: BranchTip, options: ReadOptions, progress: OnProgress = () => {}): Promise<Ledger> {
    const ledger = new Ledger();
    const commits = await mainline(this.repository, { ...branch, base: undefined });
    const [total, now] = [commits.length, Date.now()];
    await progress(0, total, ledger);
    for await (const steps of this.reader.stream(this.repository, commits, options)) {
      for (const step of asFound(steps, now)) ledger.append(step);
      await progress(ledger.length, total, ledger);
    }
    // Its threads hold memory that a report now needs.
    await this.reader.close();
    return ledger;
  }

  /** As much of a branch's history as it takes to judge `steps` on top of it. */
  async excerptFor(steps: Step[], branch: BranchTip, options: ReadOptions): Promise<Ledger> {
    const { repository, reader, basePolicy } = this;
    const commits = await mainline(repository, { ...branch, base: undefined });
    return excerptFromGit({ repository, reader, options, basePolicy, onProgress: showProgress }, commits, steps);
  }
}

export async function withRepository<T>(
  directory: string,
  work: (local: LocalRepository) => Promise<T>,
  basePolicy?: BasePolicy,
): Promise<T> {
  const local = new LocalRepository(new Repository(await findGitDir(directory)), basePolicy);
  try {
    return await work(local);
  } catch (error) {
    if (!(error instanceof MissingObjects || error instanceof NeedsObjects)) throw error;
    const { message } = new MissingObjects(error.lack);
    throw new UserError(`Cannot read ${local.gitDir}: ${message}. Use a full clone, with no --depth or --filter.`);
  } finally {
    local.repository.close();
    await local.reader.close();
  }
}

/** As `withRepository`, under the base policy that the command was given. */
export async function withGivenRepository<T>(
  options: LocalOptions,
  work: (local: LocalRepository) => Promise<T>,
): Promise<T> {
  return withRepository(options.directory, work, readBasePolicy(options));
}
