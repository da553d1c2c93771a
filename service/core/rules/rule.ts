import type { z } from "zod";
import type { BranchActions } from "../actions/types.ts";
import type { Evidence, Lookup } from "../evidence/types.ts";
import type { LedgerEntry, PinEvent } from "../ledger/ledger.ts";
import type { PolicyEdit } from "../ledger/step.ts";
import type { BranchView } from "../pin-state/branch-view.ts";
import type { Declaration } from "../pin-state/declaration.ts";
import type { PinState } from "../pin-state/pin-state.ts";
import type { ValueChange } from "../pin-state/value-change.ts";
import type { PinKind } from "../pins/kind.ts";
import type { PlacedPin } from "../pins/types.ts";
import type { BasePolicy, PinSettings, Policy, PolicyResult } from "../policy/types.ts";

/** Data from outside the ledger. Each rule must handle the case where it is unknown. */
type Fact<T> = { known: true; value: T } | { known: false };

/** What is fetched before the rules run, so that they need no I/O. */
export interface Facts {
  /** When each downgrade by automation was first refused, by `downgradeKey`. Only the service knows. */
  refusedSince: Fact<ReadonlyMap<string, number>>;
  /** The commits that only copy one of the default branch's policy files to another branch. */
  policyCopies: Fact<ReadonlySet<string>>;
  /** Locks, moved holds and allowances. Only the service knows. */
  actions: Fact<BranchActions>;
  /** What sources and registries say. Each look-up names what could not be asked. */
  evidence: Evidence;
}

interface CommonInput {
  policy: Policy;
  branch: BranchView;
  facts: Facts;
}

/** One change of one pin's value. `Settings` are the rule's own. */
export interface RuleInput<Settings = unknown> extends ValueChange, CommonInput {
  from: PlacedPin;
  settings: PinSettings & Settings;
  /** The pin before this change. */
  state: PinState;
  /** Set if the change is declared, by someone whom `rollbackBy` matches. */
  declaration: Declaration | undefined;
  /** What its source and registry said just now, if there was anything to ask. */
  lookup: Lookup | undefined;
  now: number;
}

/** One pin that is added, removed, put back, moved or renamed, and so has no change of value to judge. */
export interface PinInput extends CommonInput {
  event: PinEvent;
  settings: PinSettings;
  now: number;
}

/** One commit, for rules about whole files. */
export interface CommitInput extends CommonInput {
  entry: LedgerEntry;
  /** Passed in, since the policy's schema is itself built from the rules. */
  parseEdit(edit: PolicyEdit, base: BasePolicy | undefined): PolicyResult;
}

/** How a change breaks a rule. The mode and any declaration then decide whether it is refused. */
export interface Violation {
  message: string;
  /** What the writer can do about it. */
  remedy?: string;
  /** When a retry will pass this rule, in milliseconds since 1970. */
  retryAt?: number;
  /** What it waits for, where no time is known, such as "an operator unlocks it". */
  passesOnce?: string;
  /** The `downgradeKey` under which this refusal is timed, for `allowAfter`. */
  waitKey?: string;
  /** Only a warning, even with `mode: enforce`. */
  onlyWarns?: boolean;
  /** A person ends a hold. The change is then that person's, whoever wrote the commit. */
  endsHold?: true;
}

/** If a rule returns several for one file, the strictest is reported. */
export interface FileViolation extends Violation {
  file: string;
  line?: number;
  /** The pin whose settings and declaration apply. By default, the policy's and the commit's do. */
  event?: PinEvent;
  settings?: PinSettings;
  /** By default, image. */
  kind?: PinKind;
}

/** A key of the policy file. */
interface Setting<Value> {
  schema: z.ZodType<Value>;
  default: Value;
  /** For editors, through the JSON Schema. */
  description: string;
  /** Whether `overrides` can set it for single pins. */
  isPerPin: boolean;
}

export interface Rule<Id extends string = string, Settings = Record<string, unknown>> {
  id: Id;
  /** What a commit that breaks it did, for the summary of `replay`. */
  summary: string;
  /** Whose changes it judges. */
  binds: "everyone" | "automation";
  /**
   * What exempts a change from this rule: any declaration, one that is not weak on a change that goes down or back, or
   * a rollback through an earlier stage, an ImagePolicy, a withdrawn image or `allowAfter`.
   */
  passedBy: ("declaration" | "declared-rollback" | "automatic-rollback")[];
  /** It refuses whatever `mode` and `kinds` say. */
  isAlwaysEnforced?: true;
  settings?: { [Key in keyof Settings]: Setting<Settings[Key]> };
  /**
   * For how many milliseconds back it reads changes in other files, given the policy's settings and its overrides'.
   * A push is judged on the history of its own files and on that much of the rest. Infinity if it asks for other pins.
   */
  looksBack?(settings: Partial<Settings>[]): number;
  checkChange?(input: RuleInput<Settings>): Violation | undefined;
  checkPin?(input: PinInput): Violation | undefined;
  /** For a rule that goes by the calendar: the first moment from `time` on at which it passes this change. */
  postpones?(input: PinInput, time: number): number;
  checkCommit?(input: CommitInput): FileViolation[];
}

/** Infers the types of a rule's settings. The parser fills in their defaults, so they are never undefined. */
export function defineRule<const Id extends string, Settings = unknown>(rule: Rule<Id, Settings>): Rule<Id> {
  return rule as Rule<Id>;
}
