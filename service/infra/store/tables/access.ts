import type { Role } from "../../../core/access/grant.ts";

export interface AccessTables {
  /** What is known of tokens, never a token itself. It is only a record: a token works without a row. */
  tokens: {
    id: string;
    role: Role;
    user_name: string | null;
    repository: string | null;
    is_glob: number;
    host: string | null;
    made: number;
    expires: number | null;
  };
  /** Sign-ins through a provider. Signing out deletes the row. */
  sessions: {
    id: string;
    user_name: string;
    /** `string[]`: those of the user's groups that had a role at the time. */
    group_names: string;
    expires: number;
  };
}
