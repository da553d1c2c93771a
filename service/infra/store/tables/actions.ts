export interface ActionTables {
  /** The locks, moved holds and allowances that verdicts depend on. One that ends early is deleted. */
  actions: {
    repository: string;
    id: string;
    kind: string;
    /** When it stops counting. A moved hold never does: one that was ended must not come back. */
    expires: number;
    /** `Action` */
    details: string;
  };
  /** What people did. Rows never change, and no retention deletes them. */
  audit: {
    id: string;
    time: number;
    /** Null for a token that is not for one repository. */
    repository: string | null;
    branch: string | null;
    event: string;
    actor: string;
    reason: string | null;
    text: string;
    commit_id: string | null;
    decision: string | null;
  };
}
