import type { Writer } from "../policy/types.ts";
import type { PinTarget } from "./target.ts";

/** What an operator did through the service. These are stored as JSON: add fields, but change none. */
interface CommonAction {
  id: string;
  /** Absent for a lock on every guarded branch. */
  branch?: string;
  by: string;
  reason: string;
  /** When it was made, in milliseconds since 1970. */
  time: number;
  /** Absent if it has no end. */
  until?: number;
}

export interface Lock extends CommonAction {
  kind: "lock";
  target: PinTarget;
  /** When the target was first locked. A pin that has moved away since is still locked. */
  since: number;
}

/** A new end for one hold, earlier or later. */
export interface HoldMove extends CommonAction {
  kind: "hold";
  /** Its `holdKey`. */
  hold: string;
  /** Where the pin was when the end was moved. */
  file: string;
  key: string;
}

/** One refused change that may land once. */
export interface Allowance extends CommonAction {
  kind: "allow";
  decision: string;
  writer: Writer;
  file: string;
  /** Absent where a rule refused a whole file. */
  change?: { pin: string; image: string; from: string; to: string; digest: string };
  /** The rule that refused a whole file. */
  rule?: string;
  /** Set if the decision was a pull request's check. */
  pullRequest?: number;
}

export type Action = Lock | HoldMove | Allowance;

/** The actions that count on one branch. */
export interface BranchActions {
  locks: Lock[];
  /** By `holdKey`. */
  holdMoves: ReadonlyMap<string, HoldMove>;
  allowances: Allowance[];
}

export const NO_ACTIONS: BranchActions = { locks: [], holdMoves: new Map(), allowances: [] };

/** The rules that no allowance passes. */
export const NEVER_ALLOWED = ["policy", "lock"];

/** Whether an allowance can pass a finding. */
export function isAllowable({ level, rule }: { level: string; rule: string }): boolean {
  return level === "refuse" && !NEVER_ALLOWED.includes(rule);
}

export function actionsOn(branch: string, all: Action[]): BranchActions {
  const own = all.filter((it) => (it.branch ?? branch) === branch);
  return {
    locks: own.filter((it) => it.kind === "lock"),
    holdMoves: new Map(own.filter((it) => it.kind === "hold").map((it) => [it.hold, it])),
    allowances: own.filter((it) => it.kind === "allow"),
  };
}

export function endOf({ until }: Pick<Action, "until">): number {
  return until ?? Number.POSITIVE_INFINITY;
}
