export const RULE_IDS = ["downgrade", "window", "flap", "hold", "throttle", "unpin", "unreadable", "policy"] as const;

export type RuleId = (typeof RULE_IDS)[number];

/** `allow` is a finding that a declaration let through. */
export type Level = "refuse" | "warn" | "allow";

/** What a rule has against a change, before the mode and any declaration decide its level. */
export interface Violation {
  rule: RuleId;
  /** The facts. */
  message: string;
  /** The way out. */
  remedy?: string;
  /** When a retry will pass this rule, in milliseconds since 1970. */
  retryAt?: number;
  /** Names a downgrade by automation, for `allowAfter`. */
  waitKey?: string;
  /** It never refuses. */
  onlyWarns?: boolean;
}

/** The JSON form is public: add fields, but change none. */
export interface Finding {
  rule: RuleId;
  level: Level;
  commit: string;
  file: string;
  line: number;
  image: string;
  from: string;
  to: string;
  automation: boolean;
  message: string;
  remedy?: string;
  writer: string;
  /** The time by which it was judged. This and `retryAt` are ISO 8601. */
  time: string;
  retryAt?: string;
  /** Tells the pin from others in its file. */
  pin?: string;
}

/** A change of one pin's value that no rule refuses. */
export interface PassingChange {
  file: string;
  line: number;
  pin: string;
  image: string;
  from: string;
  to: string;
  /** The push was refused, and the service lands this change itself. */
  salvaged?: true;
}

export interface Judgement {
  findings: Finding[];
  passing: PassingChange[];
}

export type Verdict = "accept" | "refuse" | "undecided";

export function verdictOf(findings: Finding[]): Verdict {
  return findings.some(({ level }) => level === "refuse") ? "refuse" : "accept";
}
