export interface DecisionTables {
  /** Each decision as it was made. A repeat only raises `count` and `last_time`. Flags are 0 or 1. */
  decisions: {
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
    writer_id: string;
    writer: string;
    automation: number;
    tip: string;
    places: string;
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
  };
}
