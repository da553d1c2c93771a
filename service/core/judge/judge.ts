import type { Ledger, LedgerEntry, PinEvent } from "../ledger/ledger.ts";
import type { Step, UnreadableFile } from "../ledger/step.ts";
import { markWaited } from "../pin-state/allow-after.ts";
import { stateAfter } from "../pin-state/pin-state.ts";
import { setsValue, valueChangeOf } from "../pin-state/value-change.ts";
import { isIgnored, settingsFor } from "../policy/settings.ts";
import type { Policy, Writer } from "../policy/types.ts";
import { isAutomation, writerLabel } from "../policy/writers.ts";
import { POLICY_FILE } from "../policy-file/parse.ts";
import { policyFile } from "../rules/policy.ts";
import type { JudgeContext } from "../rules/rule.ts";
import { unreadable } from "../rules/unreadable.ts";
import { allowed, isDeclared, judgeMove, type RuleResult, withLevel } from "./apply-rules.ts";
import type { Finding, Judgement, PassingChange } from "./finding.ts";

type Place = Pick<Finding, "file" | "line" | "image" | "from" | "to" | "pin">;
type Placed = RuleResult & { place: Place; writer?: Writer };

export interface PushJudgement extends Judgement {
  /** The steps as they must be stored if the push lands. */
  steps: Step[];
  /** Automation's refused downgrades, whose clock for `allowAfter` starts now if it has not yet. */
  waitKeys: string[];
}

/** Judges steps as one push onto the ledger, which stays as it is. Each step's own time is the clock. */
export function judgePush(ledger: Ledger, pushed: Step[], rules: Omit<JudgeContext, "landed">): PushJudgement {
  const trial = ledger.fork();
  const hearing = { ...rules, landed: ledger.last };
  const result: PushJudgement = { findings: [], passing: [], steps: [], waitKeys: [] };
  const passing = new Map<object, PassingChange>();
  for (const step of pushed) {
    const entry = trial.append(markWaited(step, trial, hearing));
    result.steps.push(entry.step);
    for (const outcome of outcomesOf(entry, hearing)) {
      result.findings.push(findingOf(outcome, step, rules.policy));
      if (outcome.waitKey && outcome.level === "refuse") result.waitKeys.push(outcome.waitKey);
    }
    for (const event of entry.events) notePassing(passing, event, rules.policy);
  }
  const address = ({ file, pin }: Pick<Finding, "file" | "pin">): string => `${file}\0${pin}`;
  const refused = new Set(result.findings.filter(({ level }) => level === "refuse").map(address));
  return { ...result, passing: [...passing.values()].filter((change) => !refused.has(address(change))) };
}

/** Judges one step that is already in a ledger. */
export function judgeEntry(entry: LedgerEntry, hearing: JudgeContext): Finding[] {
  return outcomesOf(entry, hearing).map((outcome) => findingOf(outcome, entry.step, hearing.policy));
}

/** Every way into the gate ends here. */
function outcomesOf(entry: LedgerEntry, hearing: JudgeContext): Placed[] {
  const { step, events } = entry;
  const outcomes = [
    ...events.flatMap((event) => judgeEvent(event, hearing)),
    ...(step.unreadable ?? []).flatMap((file) => judgeUnreadable(file, entry, hearing.policy)),
  ];
  const objection = policyFile(step, hearing);
  if (objection) {
    outcomes.push({ ...withLevel(objection, hearing.policy.mode), place: wholeFile(POLICY_FILE, objection.line) });
  }
  return outcomes;
}

function wholeFile(file: string, line = 1): Place {
  return { file, line, image: "", from: "", to: "" };
}

function judgeEvent(event: PinEvent, { policy, landed, refusedSince }: JudgeContext): Placed[] {
  const { step, previous, pin } = event;
  if (!previous || !setsValue(event) || isIgnored(policy, pin.file)) return [];
  const state = stateAfter(policy, previous);
  const { settings, order, automation } = valueChangeOf(policy, event);
  // Spreading two objects here would take a third of a replay's judging.
  const subject = {
    policy,
    landed,
    refusedSince,
    event,
    settings,
    order,
    automation,
    state,
    from: previous.pin,
    to: pin,
    now: step.time,
  };
  const outcomes = judgeMove(subject);
  const place = { file: pin.file, line: pin.line, image: pin.image, from: previous.pin.tag, to: pin.tag, pin: pin.key };
  return outcomes.map((outcome) => ({ ...outcome, place, writer: step.writer }));
}

function judgeUnreadable(broken: UnreadableFile, { step, events }: LedgerEntry, policy: Policy): Placed[] {
  const { file, problem } = broken;
  if (isIgnored(policy, file)) return [];
  // The file's pins count as deleted. The strictest of their settings holds.
  const lost = events.filter(({ pin }) => pin.file === file);
  const outcomes = (lost.length > 0 ? lost : [undefined]).map((event) => {
    const settings = settingsFor(policy, file, event?.pin.image ?? "");
    const objection = unreadable(broken, step, policy, settings);
    const declared = event?.declared ?? step.declared;
    return isDeclared(declared, settings.rollbackBy, event?.declarer ?? step.writer.pusher)
      ? allowed(objection, declared)
      : withLevel(objection, settings.mode);
  });
  const outcome = outcomes.find(({ level }) => level === "refuse") ?? outcomes[0];
  const line = Number(/^line (\d+):/.exec(problem)?.[1] ?? 1);
  return outcome ? [{ ...outcome, place: wholeFile(file, line) }] : [];
}

function findingOf(
  { rule, level, place, message, remedy, retryAt, writer }: Placed,
  step: Step,
  policy: Policy,
): Finding {
  return {
    rule,
    level,
    commit: step.commit,
    ...place,
    automation: isAutomation(policy, writer ?? step.writer),
    message,
    remedy,
    writer: writerLabel(writer ?? step.writer),
    time: new Date(step.time).toISOString(),
    retryAt: retryAt === undefined ? undefined : new Date(retryAt).toISOString(),
  };
}

function notePassing(passing: Map<object, PassingChange>, event: PinEvent, policy: Policy): void {
  const { identity, previous, pin, deleted } = event;
  if (deleted) passing.delete(identity);
  if (!previous || !setsValue(event) || isIgnored(policy, pin.file)) return;
  const from = passing.get(identity)?.from ?? previous.pin.tag;
  passing.set(identity, { file: pin.file, line: pin.line, pin: pin.key, image: pin.image, from, to: pin.tag });
}
