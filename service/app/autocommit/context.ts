import type { Mirror } from "../../infra/git/mirror.ts";
import type { Gate } from "../gate/gate.ts";
import type { RepoState } from "../gate/repo-state.ts";
import type { RepoHandle } from "../history/repositories.ts";
import type { BatchResult } from "./batch.ts";
import type { LandingNotes } from "./updates.ts";

export interface PreparedCommit {
  branch: string;
  base: string;
  commit: string;
  message: string;
  /** For a host that merges later, to settle then. */
  settlement: BatchResult;
}

/** What landing needs of a host: a fresh clone, ledgers that have caught up with it, and a way to push. */
export interface AutoCommitContext {
  gate: Gate;
  guarded: RepoHandle;
  clone: Mirror;
  tips: Map<string, string>;
  /** When the fetch began. */
  fetchedAt: number;
  known: RepoState;
  notes: LandingNotes;
  /**
   * Fast-forwards the branch to the commit, or throws. `moved`: the branch is no longer at `base`. `proposed`: the host
   * will merge it later, so the offers stay until the branch has their values.
   */
  deliver(delivery: PreparedCommit): Promise<"landed" | "moved" | "proposed">;
}
