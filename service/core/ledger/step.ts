import type { ImagePolicy, PinChange } from "../pins/types.ts";
import type { Writer } from "../policy/types.ts";

export interface StepChange extends PinChange {
  /** The reason, when a commit message or a label declares this change a rollback. */
  declared?: string;
  /** Who declared it, where that is not the pusher: one who labelled a pull request, or pushed what another merged. */
  declaredBy?: string;
  /** In a commit that the service made, the writer whom it was made for. */
  writer?: Writer;
  /** It is a downgrade that had been refused for `allowAfter`. */
  waited?: true;
}

/** A file that held pins, and cannot be read after the commit. */
export interface UnreadableFile {
  file: string;
  problem: string;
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
 * What one mainline commit did, whatever the policy, so that a new policy can read old history without git.
 * Steps are stored as JSON: fields may be added, but never change their meaning.
 */
export interface Step {
  commit: string;
  writer: Writer;
  /** When it landed if `seen`, else its committer date, at most when the gate first read it. */
  time: number;
  /** The gate saw the push that brought it. */
  seen?: true;
  /** It was seen to land, but the gate had not let it through. */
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

/** For commits that are found in history: a date in the future counts as now. */
export function asFound(steps: Step[], now: number): Step[] {
  return steps.map((step) => (step.time > now ? { ...step, time: now } : step));
}

export function asUnjudged(steps: Step[]): Step[] {
  return steps.map((step) => ({ ...step, unjudged: true }));
}
