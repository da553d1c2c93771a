import type { FluxRepository, ImagePolicy, PinChange, UnreadableFile } from "../pins/types.ts";
import type { Writer } from "../policy/types.ts";
import type { RollbackSubject } from "./declaration.ts";
import type { ChangeEvidence } from "./evidence.ts";
import type { LineShift } from "./line-shifts.ts";

/** What says that one change is a rollback. At most one of the two is set. */
export interface ChangeDeclaration {
  /** The reason, when a `Rollback:` line, a revert of a known commit or a label declares it. */
  declared?: string;
  /** The subjects that it rests on, if it is a rollback at all. A merge may bring several. */
  subjects?: RollbackSubject[];
}

/** The allowance that lets a change land as a declared rollback. */
export interface Allowed {
  id: string;
  by: string;
  reason: string;
}

/** What operators' actions meant for a change when it was judged. History is read the same once they are gone. */
export interface ActionMarks {
  allowed?: Allowed;
  /** The moved ends of the holds that it puts back, by held value. Null is no end. */
  holdEnds?: Record<string, number | null>;
}

export interface StepChange extends ActionMarks, PinChange, ChangeDeclaration {
  /**
   * Who declared it, if not the pusher: whoever labelled the pull request, or pushed commits that someone else merged.
   */
  declaredBy?: string;
  /** A pull request's label declared it. */
  labelled?: true;
  /** In the service's own commit, the writer who asked for this change. */
  writer?: Writer;
  /** It is a downgrade that had been refused for `allowAfter`. */
  waited?: true;
  evidence?: ChangeEvidence;
  /** A merge or force push brings it back from a commit that an unseen rewind lost. */
  restored?: true;
}

/** The ImagePolicies, and Flux repositories, of one name that a file holds after a commit which changed them. */
export interface ImagePolicyEdit {
  file: string;
  name: string;
  policies: ImagePolicy[];
  repositories?: FluxRepository[];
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
  /** The host says that the pusher merged a pull request. */
  merged?: true;
  /** It does not descend from the step before it. */
  forced?: true;
  /** For a forced step that was not `seen`, when the gate found it. A rewind's commit is older than the rewind. */
  found?: number;
  /** It was on the branch before, until an unseen rewind lost it. */
  restored?: true;
  /** Only for a merge, and only until `markRestored` has seen it. It is not stored. */
  parents?: string[];
  /** A commit whose declaration leaves out one of these changes. It explains a refusal, and decides nothing. */
  partlyDeclaredIn?: string;
  /** The ids of the allowances that it uses up by landing. */
  spends?: string[];
  changes: StepChange[];
  unreadable?: UnreadableFile[];
  /** The files that held pins, and now hold nothing or `null`. */
  emptied?: string[];
  /** Where it left the pins that it did not change. No verdict depends on it. */
  shifts?: LineShift[];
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
  /** The push is the host's merge of a pull request. */
  merged?: true;
}

/** A forced step that the gate only found afterwards, as after a restore from a backup. Its writer did not make it. */
export function isUnseenRewind({ forced, seen }: Step): boolean {
  return forced === true && !seen;
}

/** Adds what the host reported of the push that brought these steps. */
export function asPushed(steps: Step[], { time, pusher, key, declared, merged }: PushFacts): Step[] {
  const facts = { time, seen: true, declared, merged } as const;
  return steps.map((step) => ({ ...step, writer: { ...step.writer, pusher, key }, ...facts }));
}

/** For commits read from history, with no push seen. A date in the future is capped at `now`. */
export function asFound(steps: Step[], now: number): Step[] {
  return steps.map((step) => {
    const capped = step.time > now ? { ...step, time: now } : step;
    return step.forced ? { ...capped, found: now } : capped;
  });
}

export function asUnjudged(steps: Step[]): Step[] {
  return steps.map((step) => ({ ...step, unjudged: true }));
}
