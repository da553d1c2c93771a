/** Times are milliseconds since 1970. JSON is kept as text, which every database stores alike. */
export interface Tables {
  repositories: {
    name: string;
    default_branch: string;
    /** The name in the host's token. Null for a repository with a token of its own. */
    host: string | null;
    host_id: string | null;
    directory: string | null;
    title: string | null;
  };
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
    /** Set while a repeat would be counted here. */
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
  /** Made from the ledgers, for lists. No verdict depends on it. */
  pins: {
    id: string;
    repository: string;
    branch: string;
    file: string;
    key: string;
    line: number;
    image: string;
    tag: string;
    digest: string;
    floor: string | null;
    below_floor: number;
    held_until: number | null;
    holds: string;
    changed: number;
    writer: string;
  };
  alerts: {
    id: string;
    repository: string;
    key: string;
    event: string;
    since: number;
    cleared: number | null;
    /** Notifications delivered: 1 once it was raised, 2 once it was cleared too. */
    sent: number;
    text: string;
    cleared_text: string | null;
    details: string;
  };
  jobs: {
    kind: string;
    key: string;
    payload: string;
    /** Null while it runs and nobody has asked for another run. */
    due: number | null;
    failures: number;
    lease: string | null;
    leased_until: number | null;
  };
  notes: {
    repository: string;
    kind: string;
    key: string;
    value: string;
    time: number;
  };
  revoked_tokens: {
    id: string;
    time: number;
  };
  /** A branch's ledger, as runs of steps. The first run says which ledger it goes on from, if any. */
  segments: {
    repository: string;
    branch: string;
    ordinal: number;
    origin_branch: string | null;
    origin_position: number | null;
    steps: string;
  };
  /** When each downgrade by automation was first refused, for `allowAfter`. */
  refused_downgrades: {
    repository: string;
    branch: string;
    key: string;
    since: number;
  };
  /** Pushes that the gate accepted, and that the host has not yet shown to have landed. */
  accepted_pushes: {
    id: string;
    repository: string;
    branch: string;
    /** The ledger's tip that it goes on from. Empty for a new branch. */
    base: string;
    tip: string;
    pusher: string | null;
    time: number;
    origin_branch: string | null;
    origin_position: number | null;
    steps: string;
  };
}
