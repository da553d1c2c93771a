import { NEVER_ALLOWED } from "../actions/types.ts";
import { historyOf, type PinEvent } from "../ledger/ledger.ts";
import type { Allowed } from "../ledger/step.ts";
import { type Declaration, isPermitted } from "../pin-state/declaration.ts";
import { automaticRollback, declaredRollback } from "../pin-state/rollback.ts";
import { kindOf, type PinKind } from "../pins/kind.ts";
import { formatDuration } from "../policy/duration.ts";
import { kindMode } from "../policy/settings.ts";
import type { PinSettings } from "../policy/types.ts";
import { isAutomation, mayRollBack } from "../policy/writers.ts";
import { holdNotice } from "../remedies/hold-notice.ts";
import { holdRule } from "../rules/hold.ts";
import type { RuleId } from "../rules/index.ts";
import type { CommitInput, FileViolation, PinInput, Rule, RuleInput, Violation } from "../rules/rule.ts";
import type { Level } from "./finding.ts";

const LAST_DATE = 8.64e15;

/** Which of the policy's `warn` settings count as `enforce`: none, `mode`, or `kinds` as well. */
export type Strictness = "as-set" | "mode" | "kinds";

interface BrokenRule extends Violation {
  rule: Rule<RuleId>;
}

/** A violation with its level. */
export interface RuleResult extends Violation {
  rule: RuleId;
  level: Level;
}

/** Runs every rule on one change of one pin. */
export function applyToChange(rules: Rule<RuleId>[], input: RuleInput, strictness: Strictness): RuleResult[] {
  const { state, settings, kind, automation, declaration } = input;
  let broken: BrokenRule[] = [];
  for (const rule of rules) {
    const violation = binds(rule, automation) && rule.checkChange?.(input as RuleInput<never>);
    if (violation) broken.push({ ...violation, rule });
  }
  if (broken.length === 0 && !declaration) return [];
  const refuses = isEnforced(settings, kind, strictness);
  if (broken.some(({ endsHold }) => endsHold)) broken = broken.filter(({ rule }) => binds(rule, false));
  let allowed: RuleResult[] = [];
  if (declaration) {
    const isRollback = !declaration.isWeak && state.goesBack(input) && !state.undoesRollback(input);
    // The end of a hold is always a warning.
    const isPassed = (it: BrokenRule): boolean => !it.endsHold && isPassedAsDeclared(it, input.event, isRollback);
    allowed = declaredResults(input, declaration, broken.filter(isPassed));
    broken = broken.filter((it) => !isPassed(it));
    // A change that is still refused sets no hold.
    if (broken.some((it) => withLevel(it, refuses).level === "refuse")) allowed = [];
  } else if (automaticRollback(input, state.floorsAbove(input), false)) {
    broken = broken.filter((it) => !isPassedByAutomaticRollback(it));
  }
  return [...allowed, ...withRetryAdvice(broken, input, declaration ? [] : rules).map((it) => withLevel(it, refuses))];
}

/** Runs every rule on a pin that is added, removed, put back, moved or renamed. */
export function applyToPin(rules: Rule<RuleId>[], input: PinInput, strictness: Strictness): RuleResult[] {
  const { event, settings, policy } = input;
  const broken = rules.flatMap((rule): BrokenRule[] => {
    const violation = rule.checkPin?.(input);
    return violation && binds(rule, isAutomation(policy, event.step.writer)) ? [{ ...violation, rule }] : [];
  });
  if (broken.length === 0) return [];
  const reason = event.allowed?.reason ?? (isPermitted(input) ? event.declared : undefined);
  const passed = reason === undefined ? [] : broken.filter((it) => isPassedAsDeclared(it, event, restoresPin(event)));
  const refuses = isEnforced(settings, kindOf(event.pin), strictness);
  const rest = withRetryAdvice(
    broken.filter((it) => !passed.includes(it)),
    input,
    rules,
  );
  return [...passed.map((it) => asAllowed(it, reason, event.allowed)), ...rest.map((it) => withLevel(it, refuses))];
}

/** Whether it puts back a pin that was removed, or gives a pin an image's name that it had before. */
function restoresPin({ pin, previous, deleted }: PinEvent): boolean {
  if (deleted || !previous) return false;
  return (
    previous.deleted ||
    (previous.pin.image !== pin.image && historyOf(previous).some((it) => it.pin.image === pin.image))
  );
}

/** Turns a refusal of a whole file into what its allowance makes of it. */
export function withAllowance<T extends RuleResult>(result: T, allowance: Allowed): T {
  return {
    ...result,
    level: "allow",
    message: withReason(result.message, allowance.reason, allowance),
    remedy: undefined,
  };
}

/** Runs every rule on one commit. Returns at most one result for each rule and file. */
export function applyToCommit(
  rules: Rule<RuleId>[],
  input: CommitInput,
  strictness: Strictness,
): (RuleResult & FileViolation)[] {
  const results: (RuleResult & FileViolation)[] = [];
  for (const rule of rules) {
    const violations = rule.checkCommit?.(input);
    if (!violations?.length || !binds(rule, isAutomation(input.policy, input.entry.step.writer))) continue;
    for (const result of strictestByFile(rule, violations, input, strictness)) results.push(result);
  }
  return results;
}

function strictestByFile(
  rule: Rule<RuleId>,
  violations: FileViolation[],
  { policy, entry }: CommitInput,
  strictness: Strictness,
): Iterable<RuleResult & FileViolation> {
  const { declared, writer } = entry.step;
  const byFile = new Map<string, RuleResult & FileViolation>();
  for (const { file, line, event, settings = policy, kind, ...violation } of violations) {
    if (kind && kindMode(settings, kind) === "off") continue;
    const broken = { ...violation, rule };
    const reason = event?.declared ?? declared;
    const isDeclared = reason !== undefined && mayRollBack(settings.rollbackBy, event?.declaredBy ?? writer.pusher);
    const isPassed = isDeclared && isPassedByDeclaration(broken);
    const result = isPassed
      ? asAllowed(broken, reason)
      : withLevel(broken, isEnforced(settings, kind ?? "image", strictness));
    const earlier = byFile.get(file);
    if (!earlier || (earlier.level !== "refuse" && result.level === "refuse"))
      byFile.set(file, { ...result, file, line, kind });
  }
  return byFile.values();
}

function binds(rule: Rule, automation: boolean): boolean {
  return automation || rule.binds === "everyone";
}

function isPassedByDeclaration({ rule }: BrokenRule): boolean {
  return rule.passedBy.includes("declaration");
}

function isPassedAsDeclared(broken: BrokenRule, { allowed }: PinEvent, isRollback: boolean): boolean {
  if (isPassedByDeclaration(broken)) return true;
  if (allowed) return !broken.onlyWarns && !NEVER_ALLOWED.includes(broken.rule.id);
  return isRollback && broken.rule.passedBy.includes("declared-rollback");
}

function isPassedByAutomaticRollback({ rule }: BrokenRule): boolean {
  return rule.passedBy.includes("automatic-rollback");
}

function isEnforced(settings: PinSettings, kind: PinKind, strictness: Strictness): boolean {
  if (strictness === "kinds") return true;
  return kindMode(settings, kind) === "enforce" && (strictness === "mode" || settings.mode === "enforce");
}

function withLevel(broken: BrokenRule, refuses: boolean): RuleResult {
  const { rule, onlyWarns } = broken;
  return { ...broken, rule: rule.id, level: !onlyWarns && (refuses || rule.isAlwaysEnforced) ? "refuse" : "warn" };
}

function asAllowed({ rule, message }: BrokenRule, reason: string | undefined, allowed?: Allowed): RuleResult {
  return { rule: rule.id, level: "allow", message: withReason(message, reason, allowed) };
}

function withReason(message: string, reason: string | undefined, allowed: Allowed | undefined): string {
  return `${message} ${allowed ? `Allowed by ${allowed.by}` : "Declared"}: ${reason}`;
}

/**
 * Reports what a declaration allowed. The first result names the new holds. A rollback between unordered values breaks
 * no rule, but still gets a result to name its hold.
 */
function declaredResults(input: RuleInput, declaration: Declaration, passed: BrokenRule[]): RuleResult[] {
  const notice = holdNotice(input, input.state, declaredRollback(input, declaration));
  const shown = passed.length === 0 && notice ? [{ rule: holdRule, message: "The two values have no order." }] : passed;
  return shown.map((it, index) => ({
    ...asAllowed(it, declaration.reason, input.event.allowed),
    remedy: index === 0 ? notice : undefined,
  }));
}

/**
 * Adds the time at which a retry will pass: the end of the longest wait, and of any freeze that is on by then.
 * There is none if a broken rule has no wait.
 */
function withRetryAdvice(broken: BrokenRule[], input: PinInput, postponing: Rule[]): BrokenRule[] {
  const { now } = input;
  // Waiting out `allowAfter` makes the change an automatic rollback.
  const awaitsAllowAfter = broken.some(({ waitKey, retryAt }) => waitKey !== undefined && retryAt !== undefined);
  const blocking = broken.filter((it) => !it.onlyWarns && !(awaitsAllowAfter && isPassedByAutomaticRollback(it)));
  let passesAt = Math.max(...blocking.map(({ retryAt }) => retryAt ?? Number.POSITIVE_INFINITY));
  for (const rule of Number.isFinite(passesAt) ? postponing : [])
    passesAt = rule.postpones?.(input, passesAt) ?? passesAt;
  const toSecond = (time: number): number => Math.ceil(time / 1000) * 1000;
  return broken.map((it) => {
    if (it.passesOnce) {
      const advice = `${blocking.length > 1 ? "This rule passes" : "A retry will pass"} once ${it.passesOnce}.`;
      return { ...it, remedy: [advice, it.remedy].filter(Boolean).join(" ") };
    }
    if (it.retryAt === undefined) return it;
    if (passesAt > LAST_DATE) return { ...it, retryAt: undefined };
    const moment = new Date(toSecond(passesAt)).toISOString().replace(".000", "");
    const advice = `A retry will pass in ${formatDuration(toSecond(passesAt - now))}, at ${moment}.`;
    return { ...it, retryAt: passesAt, remedy: [advice, it.remedy].filter(Boolean).join(" ") };
  });
}
