export const MAX_FILE_BYTES = 16 * 1024 * 1024;
/** For the search for versions that are no pins. */
export const MAX_COMPARED_MIB = 2;
export const MAX_YAML_DEPTH = 200;
export const MAX_POLICY_BYTES = 256 * 1024;
export const MAX_JUDGED_COMMITS = 10_000;
/** How many findings, or changes, a message lists. It counts the rest. */
export const MAX_LISTED = 20;
/** For each token. A host's thousand repositories can each push several times a minute. */
export const DEFAULT_REQUESTS_PER_MINUTE = 30_000;
export const DEFAULT_DEADLINE_SECONDS = 4;

export const DEFAULT_URL = "http://127.0.0.1:8470";
