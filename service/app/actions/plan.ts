import type { Action } from "../../core/actions/types.ts";
import { UserError } from "../../core/errors.ts";
import { utcText } from "../../core/format/values.ts";
import type { PassingChange } from "../../core/judge/finding.ts";
import { parseDuration } from "../../core/policy/duration.ts";
import type { RepoState } from "../gate/repo-state.ts";

/** The repository or decision does not exist, or the token is not for it. The two are not told apart. */
export class NothingToActOn extends UserError {}

/** The caller may see what the action is about, but not change all of it. */
export class NotAllowed extends UserError {}

/** What an action is worked out from. */
export interface Situation {
  state: RepoState;
  /** The actions that count now. */
  standing: Action[];
  by: string;
  time: number;
}

/** What an action will change. */
export interface ActionPlan {
  save?: Action[];
  remove?: string[];
  /** What was done. It continues the sentence that the operator's name starts. */
  done: string;
  /** What the operator should also know, in whole sentences. */
  notes?: string[];
  branch: string | undefined;
  decision?: string;
  changes?: PassingChange[];
  /** Brings the lists up to date once it is stored, so that the next page does not wait for the watcher. */
  show?(): Promise<void>;
}

/** Undefined for no duration, and for `forever`. */
export function endAfter(time: number, duration: string | undefined): number | undefined {
  const end = time + (parseDuration(duration ?? "forever") ?? 0);
  return Number.isFinite(end) ? end : undefined;
}

export function untilText(until: number | undefined): string {
  return until === undefined ? "with no end" : `until ${utcText(until)}`;
}

export function onBranch(branch: string | undefined): string {
  return branch === undefined ? "" : ` on ${branch}`;
}
