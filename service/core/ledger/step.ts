import type { ImagePolicy, PinChange, UnreadableFile } from "../pins/types.ts";
import type { Writer } from "../policy/types.ts";

export interface StepChange extends PinChange {
  /** The reason, when a commit message or a label declares this change a rollback. */
  declared?: string;
  /**
   * Who declared it, if not the pusher: whoever labelled the pull request, or pushed commits that someone else merged.
   */
  declaredBy?: string;
  /** In the service's own commit, the writer who asked for this change. */
  writer?: Writer;
  /** It is a downgrade that had been refused for `allowAfter`. */
  waited?: true;
}

/** The ImagePolicies of one name that a file holds after a commit which changed them. */
export interface ImagePolicyEdit {
  file: string;
  name: string;
  policies: ImagePolicy[];
}

/** The policy file after a commit that changed it. With no `blob`, the commit deleted it. */
export interface PolicyEdit {
  blob?: string;
  text?: string;
  /** Why there is a file but no text. */
  problem?: string;
}

/**
 * What one mainline commit did. Of the policy it depends only on `pins`, so other keys apply to old history without
 * git. Steps are stored as JSON: add fields, but never change their meaning.
 */
export interface Step {
  commit: string;
  writer: Writer;
  /** If `seen`, when it landed. Otherwise its committer date, capped at the time when the gate first read it. */
  time: number;
  /** The gate saw the push that brought it. */
  seen?: true;
  /** The gate saw it land, but had not accepted it. */
  unjudged?: true;
  /** The service made this commit, for salvage or intake. */
  autocommit?: true;
  /** The reason, when a push option or a label declares the whole push. */
  declared?: string;
  changes: StepChange[];
  unreadable?: UnreadableFile[];
  imagePolicies?: ImagePolicyEdit[];
  policy?: PolicyEdit;
}

/** What the host knows of a push, and git does not keep. */
export interface PushFacts {
  /** When it landed. */
  time: number;
  pusher?: string;
  key?: string;
  /** The reason, when the whole push is declared a rollback. */
  declared?: string;
}

/** Adds what the host reported of the push that brought these steps. */
export function asPushed(steps: Step[], { time, pusher, key, declared }: PushFacts): Step[] {
  return steps.map((step) => ({ ...step, writer: { ...step.writer, pusher, key }, time, seen: true, declared }));
}

/** For commits read from history, with no push seen. A date in the future is capped at `now`. */
export function asFound(steps: Step[], now: number): Step[] {
  return steps.map((step) => (step.time > now ? { ...step, time: now } : step));
}

export function asUnjudged(steps: Step[]): Step[] {
  return steps.map((step) => ({ ...step, unjudged: true }));
}
