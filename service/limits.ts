export const MAX_FILE_BYTES = 16 * 1024 * 1024;
export const MAX_YAML_DEPTH = 200;
export const MAX_POLICY_BYTES = 256 * 1024;
export const MAX_JUDGED_COMMITS = 10_000;
export const DEFAULT_DEADLINE_SECONDS = 4;
