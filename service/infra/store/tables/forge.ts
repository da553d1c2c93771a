/** What a forge reported and git does not keep, and what was sent to it. See forge-store.ts. */
export interface ForgeTables {
  forge_repositories: {
    repository: string;
    branches: string | null;
    intake_tips: string | null;
    failures: number | null;
    retry_at: number | null;
  };
  /** Which repository each of a forge's is, where that may also be a hook's. It is inactive while the forge is not used. */
  forge_links: { forge: string; forge_id: string; repository: string; is_active: number };
  /** The name in a hook's token, for a repository that had another name before it had that hook. */
  hook_aliases: { name: string; repository: string };
  forge_pushes: {
    repository: string;
    branch: string;
    old_tip: string;
    tip: string;
    pusher: string | null;
    time: number;
  };
  /** A null name has not been looked up yet. An empty one was looked up, and is unknown. */
  pull_heads: {
    repository: string;
    pull: number;
    head: string;
    sender: string | null;
    sender_time: number | null;
    pusher: string | null;
  };
  pull_labels: { repository: string; pull: number; labeller: string; time: number; head: string | null };
  label_changes: { repository: string; pull: number; sender: string; time: number; head: string };
  merge_groups: {
    repository: string;
    head: string;
    base: string;
    ref: string;
    pusher: string | null;
    has_left: number;
    time: number;
  };
  checks: {
    repository: string;
    subject: string;
    head: string;
    base: string;
    inputs: string;
    retry_at: number | null;
    result: string;
    declarations: string;
    proposal: string | null;
  };
  check_reruns: { repository: string; head: string };
  sent_commits: {
    repository: string;
    commit_id: string;
    /** Rises with each write. A timestamp might not, since replicas' clocks differ. */
    sequence: number;
    batch: string;
    effect: string;
    pull: number | null;
    is_merging: number;
    landed_as: string | null;
  };
  salvaged_pulls: {
    repository: string;
    head: string;
    base: string;
    addresses: string;
    sentences: string;
    time: number;
  };
}
