import type { Step } from "../../core/ledger/step.ts";
import type { MissingIds, Repository } from "../../infra/git/repository.ts";
import { MissingObjects } from "../../infra/git/repository.ts";
import type { KnownGaps } from "../history/file-reader.ts";
import type { Ledgers } from "../history/ledgers.ts";
import type { MainlineCommit } from "../history/mainline.ts";
import { mainline } from "../history/mainline.ts";
import type { StepReader } from "../history/step-reader.ts";

/** One branch of a push. `old` is only the client's claim. Either id is absent where the branch is. */
export interface BranchUpdate {
  branch: string;
  old: string | undefined;
  tip: string | undefined;
}

export interface Push {
  updates: BranchUpdate[];
  pusher: string | undefined;
  key?: string;
  /** The reason, when the whole push is declared a rollback. */
  declared: string | undefined;
  /** When it landed, for a push that is judged afterwards. */
  time?: number;
  /** Adds what the host knows of its commits, and git does not. */
  amend?(steps: Step[]): Promise<Step[]>;
}

/** What the host said of its repository. By the time it is read, other pushes may have landed. */
export interface HostView {
  defaultBranch: string;
  tips: Map<string, string>;
  /** For a branch, how long its ledger was before `tips` were read. This tells a stale view from a rewind. */
  knownLengths: Map<string, number>;
}

/** Everything that one request works with. */
export interface RepoSession {
  repository: Repository;
  ledgers: Ledgers;
  reader: StepReader;
  view: HostView;
  /** What to make of missing objects, when reading the history of `tip` from `base`. */
  gapsFor(base: string | undefined, tip: string): KnownGaps;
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

/** Past a limit. Unlike an outage, this never passes. */
export class OverLimit extends Error {}

/** Runs `work` on the mainline from `base` to `tip`, and says which range it was for if objects are missing. */
export async function alongMainline<T>(
  visit: RepoSession,
  base: string | undefined,
  tip: string,
  work: (hops: MainlineCommit[]) => Promise<T>,
): Promise<T> {
  try {
    // A tip that was dropped long ago may be gone from the host. Its floors stay, and every file counts as put back.
    if (base !== undefined && visit.gapsFor(base, tip).absent?.includes(base)) {
      return await work([{ commit: tip, forced: true }]);
    }
    return await work(await mainline(visit.repository, base, tip));
  } catch (error) {
    throw error instanceof MissingObjects ? new NeedsObjects(error.lack, { base, tip }) : error;
  }
}
