import { addressOf, type PinEvent } from "../ledger/ledger.ts";
import type { Step } from "../ledger/step.ts";
import { kindOf, type PinKind } from "../pins/kind.ts";
import type { PlacedPin } from "../pins/types.ts";
import { pinValue } from "../pins/value.ts";
import type { RuleId } from "../rules/index.ts";
import type { Direction } from "../tags/types.ts";

/** `allow` is a finding that a declaration let through. */
export type Level = "refuse" | "warn" | "allow";

/** The JSON form is public: add fields, but change none. */
export interface Finding {
  rule: RuleId;
  level: Level;
  commit: string;
  file: string;
  line: number;
  /** This, `digest` and `order` are absent from findings that an earlier release stored, and from those on no pin. */
  kind?: PinKind;
  image: string;
  from: string;
  to: string;
  /** The new value's digest, or "". */
  digest?: string;
  /** The old value's digest, if it had one. */
  fromDigest?: string;
  /** How `to` compares with `from`. */
  order?: Direction;
  automation: boolean;
  message: string;
  remedy?: string;
  writer: string;
  /** The time that the rules took as now. This and `retryAt` are ISO 8601. */
  time: string;
  retryAt?: string;
  /** For a warning, whether `enforce` would refuse it. Absent from what an earlier release stored. */
  wouldRefuse?: boolean;
  /** A person puts a held value back. */
  endsHold?: true;
  /** The pin's key, which is unique within its file. */
  pin?: string;
}

/** A change of one pin's value that no rule refuses. */
export interface PassingChange {
  file: string;
  line: number;
  pin: string;
  /** Absent from what an earlier release stored, which knew only images. */
  kind?: PinKind;
  image: string;
  from: string;
  to: string;
  /** Each is absent where that value has no digest. */
  fromDigest?: string;
  digest?: string;
  /** The push was refused, and the service lands this change itself. */
  salvaged?: true;
}

export interface Judgement {
  findings: Finding[];
  passing: PassingChange[];
}

export interface PushJudgement extends Judgement {
  /** The steps as they must be stored if the push lands. */
  steps: Step[];
  /** The `downgradeKey` of each refused downgrade by automation. Its `allowAfter` wait starts at the first refusal. */
  waitKeys: string[];
}

/** Describes a pin's change to the value that it has in `to`. */
export function changeBetween(from: Pick<PlacedPin, "tag" | "digest">, to: PlacedPin): PassingChange {
  const { file, line, key, image, tag } = to;
  const change: PassingChange = { file, line, pin: key, kind: kindOf(to), image, from: from.tag, to: tag };
  if (from.digest) change.fromDigest = from.digest;
  if (to.digest) change.digest = to.digest;
  return change;
}

/** Describes any event. A pin that is added has no old value, and one that is removed no new one. */
export function changeOf({ pin, previous, deleted }: PinEvent): PassingChange {
  const none = { tag: "", digest: "" };
  if (deleted) return changeBetween(pin, { ...pin, ...none });
  return changeBetween(
    previous && (!previous.deleted || pinValue(previous.pin) !== pinValue(pin)) ? previous.pin : none,
    pin,
  );
}

/** The `addressOf` the pin that a finding or a change is about. */
export function pinAddressOf({ file, pin = "" }: Pick<Finding, "file" | "pin">): string {
  return addressOf({ file, key: pin });
}

export type Verdict = "accept" | "refuse" | "undecided";

/** A push that only lacks evidence is undecided. It does not land either. */
export function verdictOf(findings: Finding[]): Verdict {
  const refusals = findings.filter(({ level }) => level === "refuse");
  if (refusals.length === 0) return "accept";
  return refusals.every(({ rule }) => rule === "unverified") ? "undecided" : "refuse";
}

/** Returns one change for each pin, since several rules may refuse the same change. */
export function distinctChanges(findings: Finding[]): PassingChange[] {
  const changes = findings.map(({ file, line, pin = "", kind, image, from, to, fromDigest, digest }) => {
    return { file, line, pin, kind, image, from, to, fromDigest, digest: digest || undefined };
  });
  return [...new Map(changes.map((change) => [pinAddressOf(change), change])).values()];
}

/** Splits the passing changes of a refused push. Those that are salvaged are not held up. */
export function splitSalvaged<T extends { salvaged?: true }>(passing: T[]): { salvaged: T[]; heldUp: T[] } {
  return { salvaged: passing.filter((it) => it.salvaged), heldUp: passing.filter((it) => !it.salvaged) };
}

/** Whether a finding may end with no push, once an image is published or a source or registry answers. */
export function awaitsOutside({ rule }: Finding): boolean {
  return rule === "missing" || rule === "unverified";
}

/** Whether a finding ends by an operator, the calendar or an earlier stage, whatever its own writer does. */
export function awaitsRelease({ rule }: Finding): boolean {
  return rule === "lock" || rule === "freeze" || rule === "stage";
}
