import type { PlaceColumns } from "./places.ts";

/** What filters search. `labels` has the writers, one to a line. */
type Searched = PlaceColumns & { labels: string };

/** Salvage and intake. The types in autocommit-store.ts describe the columns. */
export interface AutoCommitTables {
  queued_updates: Searched & {
    repository: string;
    id: string;
    way: string;
    branch: string;
    intake_branch: string | null;
    base: string;
    writer: string;
    time: number;
    due: number;
    updates: string;
    /** When the row was last written, for the order of lists and for retention. */
    saved: number;
  };
  intake_pushes: {
    repository: string;
    branch: string;
    /** Empty for a new branch. */
    old_tip: string;
    tip: string;
    pusher: string | null;
    key: string | null;
    time: number;
  };
  /** The commit up to which each intake branch has been read. */
  intake_tips: { repository: string; branch: string; tip: string };
  batches: Searched & {
    repository: string;
    id: string;
    branch: string;
    commit_id: string | null;
    time: number;
    landed: string;
    left_out: string;
  };
}
