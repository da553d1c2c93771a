import type { Gate } from "../gate/gate.ts";
import type { Guarded } from "../gate/repositories.ts";
import type { Survey } from "../gate/survey.ts";
import type { Mirror } from "../git/mirror.ts";
import type { Settlement } from "./land.ts";
import type { LandingNotes } from "./offers.ts";

export interface Delivery {
  branch: string;
  base: string;
  commit: string;
  message: string;
  /** For a host that merges later, to settle then. */
  settlement: Settlement;
}

/** What landing needs of a host: a fresh clone, ledgers that have caught up with it, and a way to push. */
export interface Workshop {
  gate: Gate;
  guarded: Guarded;
  clone: Mirror;
  tips: Map<string, string>;
  /** When the fetch began. */
  fetchedAt: number;
  known: Survey;
  notes: LandingNotes;
  /**
   * Fast-forwards the branch to the commit, or throws. `moved`: the branch is no longer at `base`. `proposed`: the host
   * will merge it later, so the offers stay until the branch has their values.
   */
  deliver(delivery: Delivery): Promise<"landed" | "moved" | "proposed">;
}
