/** The commit that a pin's value was built from. */
export interface NamedCommit {
  id: string;
  /** The repository that has it, for messages. */
  source: string;
  /** It is on that repository's default branch, or has been. */
  isOnDefault?: true;
}

export interface ValueFacts {
  commit?: NamedCommit;
  /** When its image was created. */
  created?: number;
}

/** What sources and registries said of one change when it was judged. It is stored with the change. */
export interface ChangeEvidence {
  from?: ValueFacts;
  to?: ValueFacts;
  /** Commits of the pin's earlier values that come before the new value's, and those that come after it. */
  ancestors?: string[];
  descendants?: string[];
  /** The digest that the registry had for the new value's tag. */
  current?: string;
  /** The registry lacked the new value. */
  isMissing?: true;
  /** The earlier values above the new one that the registry lacked. */
  gone?: string[];
  /** Automation went below floors that were all gone, and the policy allowed that. */
  isWithdrawal?: true;
}
