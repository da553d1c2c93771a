import type { PinEvent } from "../ledger/ledger.ts";
import { automaticRollback } from "../pin-state/rollback.ts";
import { formatDuration } from "../policy/duration.ts";
import { mayRollBack } from "../policy/writers.ts";
import { downgrade, floorsAbove } from "../rules/downgrade.ts";
import { flap } from "../rules/flap.ts";
import { hold, holdNotice } from "../rules/hold.ts";
import type { Rule, RuleInput } from "../rules/rule.ts";
import { throttle } from "../rules/throttle.ts";
import { unpin } from "../rules/unpin.ts";
import { window } from "../rules/window.ts";
import type { Level, RuleId, Violation } from "./finding.ts";

const PIN_RULES: Rule[] = [downgrade, unpin, hold, flap, window, throttle];
/** What a rollback through an ImagePolicy or `allowAfter` also passes. */
const WAIVED: RuleId[] = ["flap", "window"];
const LAST_DATE = 8.64e15;

export type RuleResult = Violation & { level: Level };

export function isDeclared(declared: PinEvent["declared"], rollbackBy: string[], pusher: string | undefined): boolean {
  return declared !== undefined && mayRollBack(rollbackBy, pusher);
}

export function withLevel(objection: Violation, mode: "enforce" | "warn"): RuleResult {
  return { ...objection, level: objection.onlyWarns || mode === "warn" ? "warn" : "refuse" };
}

export function allowed({ rule, message }: Violation, reason: string | undefined): RuleResult {
  return { rule, level: "allow", message: `${message} Declared: ${reason}` };
}

/** Puts one move of one pin to every rule. */
export function judgeMove(subject: RuleInput): RuleResult[] {
  const { event, settings, now } = subject;
  let objections = PIN_RULES.flatMap((rule) => rule(subject) ?? []);
  if (isDeclared(event.declared, settings.rollbackBy, event.declarer)) return asDeclared(subject, objections);
  if (automaticRollback(subject, floorsAbove(subject), false)) {
    objections = objections.filter(({ rule }) => !WAIVED.includes(rule));
  }
  return withRetryAdvice(objections, now).map((objection) => withLevel(objection, settings.mode));
}

function asDeclared(subject: RuleInput, objections: Violation[]): RuleResult[] {
  const notice = holdNotice(subject, floorsAbove(subject).length > 0 ? "declared" : undefined);
  const noOrder: Violation = { rule: "hold", message: "The two values have no order." };
  const shown = objections.length === 0 && notice ? [noOrder] : objections;
  return shown.map((objection, index) => ({
    ...allowed(objection, subject.event.declared),
    remedy: index === 0 ? notice : undefined,
  }));
}

/** A retry passes once the last wait is over, and never while another rule stands. */
function withRetryAdvice(objections: Violation[], now: number): Violation[] {
  const awaitsAllowAfter = objections.some(({ rule, retryAt }) => rule === "downgrade" && retryAt !== undefined);
  const blocking = objections.filter(
    ({ rule, onlyWarns }) => !onlyWarns && !(awaitsAllowAfter && WAIVED.includes(rule)),
  );
  const passesAt = Math.max(...blocking.map(({ retryAt }) => retryAt ?? Number.POSITIVE_INFINITY));
  const toSecond = (time: number): number => Math.ceil(time / 1000) * 1000;
  return objections.map((objection) => {
    if (objection.retryAt === undefined) return objection;
    if (passesAt > LAST_DATE) return { ...objection, retryAt: undefined };
    const moment = new Date(toSecond(passesAt)).toISOString().replace(".000", "");
    const advice = `A retry will pass in ${formatDuration(toSecond(passesAt - now))}, at ${moment}.`;
    return { ...objection, retryAt: passesAt, remedy: [advice, objection.remedy].filter(Boolean).join(" ") };
  });
}
