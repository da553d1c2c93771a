import type { AccessTables } from "./tables/access.ts";
import type { ActionTables } from "./tables/actions.ts";
import type { AutoCommitTables } from "./tables/autocommit.ts";
import type { DecisionTables } from "./tables/decisions.ts";
import type { ForgeTables } from "./tables/forge.ts";
import type { PinTables } from "./tables/pins.ts";

/** Times are milliseconds since 1970. JSON is kept as text, which every database stores alike. */
export interface Tables extends AccessTables, ActionTables, AutoCommitTables, DecisionTables, ForgeTables, PinTables {
  repositories: {
    name: string;
    default_branch: string;
    /** The name in the host's token. Null for a repository with a token of its own. */
    host: string | null;
    host_id: string | null;
    directory: string | null;
    title: string | null;
    /** `string[]`: its earlier titles, the latest last. */
    former_titles: string | null;
    /** Since when another repository of its host has its title. It was deleted, or renamed and not pushed to since. */
    displaced: number | null;
    /** When `forget` was given it. The row stays, for `epoch`. */
    forgotten: number | null;
    /** Rises whenever replicas must drop what they have of it in memory and on disk. Null is 0. */
    epoch: number | null;
    /** `FormerDirectory[]`: where it was before it moved, the latest last. */
    former_directories: string | null;
    /** Why its hook no longer guards it or, if it never had one, why its forge's checks do not. Null while they do. */
    unguarded: "no-policy" | "uninstalled" | "no-access" | "forge-off" | "forge-failing" | null;
    unguarded_since: number | null;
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

  revoked_tokens: {
    id: string;
    time: number;
  };
  /**
   * A branch's ledger, in segments of steps. It holds what cannot be read from git again, and rows never change. The
   * first segment says which other branch's ledger it continues, if any.
   */
  segments: {
    repository: string;
    branch: string;
    ordinal: number;
    origin_branch: string | null;
    origin_position: number | null;
    length: number;
    /** `ObservedStep[]` */
    observed: string;
  };
  /** What was read from git for a segment. The row in use is that of the highest generation that has been activated. */
  pin_changes: {
    repository: string;
    branch: string;
    ordinal: number;
    generation: number;
    reader_version: number;
    /** The `customPinsId` that it was read with. */
    custom_pins: string;
    /** `DerivedStep[]` */
    derived: string;
  };
  /** A repository has a row once its history has been read again, or that has started. */
  rereads: {
    repository: string;
    /** The active generation of `pin_changes`. */
    generation: number;
    /** When a reread last started or made progress. */
    time: number;
    /** The `customPinsId` of that reread. */
    custom_pins: string;
  };
  /**
   * A ledger's steps again, by topic, so that a push can be judged without loading them all. It is only a cache. Rows
   * never change, and may overlap. A branch that continues another's ledger has rows only for its own steps.
   */
  topic_parts: {
    repository: string;
    /** The generation of `pin_changes` that it was made from. */
    generation: number;
    branch: string;
    /** A hash, since a path may be too long for a key. */
    topic: string;
    first_position: number;
    last_position: number;
    /** `StepPart[]`, deflated and in base64. */
    parts: string;
  };
  /** Up to where `topic_parts` is complete: that many segments, which end at this position, commit and clock. */
  topic_heads: {
    repository: string;
    generation: number;
    branch: string;
    segments: number;
    position: number;
    tip: string;
    clock: number;
  };
  /** For each of the service's own commits, who asked for each change. */
  attributions: { repository: string; commit_id: string; writers: string; time: number };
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
    /** The ledger's tip that it continues. Empty for a new branch. */
    base: string;
    tip: string;
    pusher: string | null;
    time: number;
    origin_branch: string | null;
    origin_position: number | null;
    steps: string;
    reader_version: number;
    custom_pins: string;
  };
  /** What registries said lately. It is only a cache. `value` is JSON, and `time` is when it was asked for. */
  registry_answers: { key: string; value: string; time: number; expires: number };
  /** One row, which tells whether replicas share a secret. */
  secret_fingerprint: { id: number; fingerprint: string };
  /** `owner` is a repository's name, or `@HOST` for all the repositories of a host. */
  push_urls: { owner: string; url: string };
  /** What people call a deploy key. `owner` is as in `push_urls`. */
  key_names: { owner: string; key: string; name: string };
  watch_progress: {
    repository: string;
    branch: string;
    alerted: number;
    began: number | null;
    pins_position: number | null;
    pins_policy: string | null;
    pins_generation: number | null;
    tip: string | null;
    tip_time: number | null;
    unguarded_since: number | null;
    is_deleted: number | null;
  };
  /** `ImageWatch` in image-watch-store.ts describes the columns. */
  image_watches: { repository: string; image: string; asked: number; listed: number; first_seen: string };
}
