import type { PlaceColumns } from "./places.ts";

export interface DecisionTables {
  /** Each decision as it was last made. A repeat keeps the first `id` and `time`. Flags are 0 or 1. */
  decisions: PlaceColumns & {
    id: string;
    repository: string;
    branch: string;
    time: number;
    last_time: number;
    count: number;
    verdict: string;
    source: string;
    landed: number | null;
    /** Set while repeats of this decision are still counted in this row. */
    repeat_key: string | null;
    rules: string;
    /** Whether it was accepted with a warning. */
    warned: number;
    /** For such a push, the rules that would have refused it if they were enforced, with commas between. */
    would_refuse: string | null;
    writer_id: string;
    writer: string;
    automation: number;
    tip: string;
    details: string;
  };
  writers: {
    id: string;
    repository: string;
    label: string;
    name: string;
    email: string;
    pusher: string | null;
    automation: number;
    last_push: number;
    accepted: number;
    refused: number;
    /** Whether its pusher has only merged pull requests. Null until a push says. */
    only_merged: number | null;
  };
}
