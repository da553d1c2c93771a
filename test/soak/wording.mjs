// What writers put in their messages. The model reads these for itself.

export const PLAIN = "Update images";
export const REASON = `${PLAIN}\n\nRollback: it crashes`;

export const REASONS = [REASON, `${PLAIN}\n\nrollback: no logins since noon`];

export const PLACEHOLDERS = ["n/a", "NA", "none", "No", "false", "-", "TBD", "<reason>"].map(
  (word) => `${PLAIN}\n\nRollback: ${word}`,
);

export const LEADING = [
  'Revert "Update images"',
  "Rollback to the last good build",
  "Roll web back",
  "chore(deploy): downgrade the app",
  "[prod] Reverting the release",
  "revert: the new checkout",
];

export const NOT_LEADING = [
  'Deploy: Ship "Revert the new checkout"',
  "chore(deploy): build of downgrade-the-parser",
  "[prod] Fix the ROLLBACK button",
  "We rolled the app back",
];

export const MERGE = "Merge branch 'topic'";
export const MERGES_OF_REVERTS = ["Merge branch 'revert-checkout'", "Merge pull request #7 from acme/revert-6-cart"];
