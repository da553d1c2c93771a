import { isoTime } from "../format/values.ts";
import type { Ledger, LedgerEntry, PinEvent } from "../ledger/ledger.ts";
import type { Step } from "../ledger/step.ts";
import { markWaited } from "../pin-state/allow-after.ts";
import { BranchView } from "../pin-state/branch-view.ts";
import { stateAfter } from "../pin-state/pin-state.ts";
import { setsValue, valueChangeOf } from "../pin-state/value-change.ts";
import { enforcing, isIgnored } from "../policy/settings.ts";
import type { Policy, Writer } from "../policy/types.ts";
import { isAutomation, writerLabel } from "../policy/writers.ts";
import { parseEdit } from "../policy-file/in-force.ts";
import { RULES, type RuleId } from "../rules/index.ts";
import type { Facts, Rule } from "../rules/rule.ts";
import { applyToChange, applyToCommit, type RuleResult } from "./apply-rules.ts";
import { type Finding, type PassingChange, type PushJudgement, pinAddressOf } from "./finding.ts";

type Place = Pick<Finding, "file" | "line" | "image" | "from" | "to" | "pin">;
type PlacedResult = RuleResult & { place: Place; writer: Writer };

/** Applies a policy to steps on one branch. It does no I/O and reads no clock: each step has its own time. */
export class Judge {
  constructor(
    private readonly ledger: Ledger,
    private readonly policy: Policy,
    private readonly facts: Facts,
    private readonly rules: Rule<RuleId>[] = RULES,
  ) {}

  /** The same judge, with `mode: enforce` everywhere. */
  enforcing(): Judge {
    return new Judge(this.ledger, enforcing(this.policy), this.facts, this.rules);
  }

  /** Judges steps as one push on top of the ledger, without changing the ledger. */
  judgePush(pushed: Step[]): PushJudgement {
    const { ledger, policy } = this;
    const { refusedSince } = this.facts;
    const trial = ledger.fork();
    const branch = new BranchView(ledger, ledger.last, policy);
    const judgement: PushJudgement = { findings: [], passing: [], steps: [], waitKeys: [] };
    const passing = new Map<object, PassingChange>();
    for (const step of pushed) {
      const entry = trial.append(refusedSince.known ? markWaited(step, trial, policy, refusedSince.value) : step);
      judgement.steps.push(entry.step);
      for (const result of this.resultsOf(entry, branch)) {
        judgement.findings.push(findingOf(result, step, policy));
        if (result.waitKey && result.level === "refuse") judgement.waitKeys.push(result.waitKey);
      }
      for (const event of entry.events) trackChange(passing, event, policy);
    }
    const refused = new Set(judgement.findings.filter(({ level }) => level === "refuse").map(pinAddressOf));
    return { ...judgement, passing: [...passing.values()].filter((change) => !refused.has(pinAddressOf(change))) };
  }

  /** Judges an entry that the ledger already has, as a push of its own. */
  judgeEntry(entry: LedgerEntry): Finding[] {
    const branch = new BranchView(this.ledger, entry.previous, this.policy);
    return this.resultsOf(entry, branch).map((result) => findingOf(result, entry.step, this.policy));
  }

  private resultsOf(entry: LedgerEntry, branch: BranchView): PlacedResult[] {
    const { policy, facts, rules } = this;
    const results = entry.events.flatMap((event) => this.resultsOfEvent(event, branch));
    for (const result of applyToCommit(rules, { entry, policy, branch, facts, parseEdit })) {
      const place = { file: result.file, line: result.line ?? 1, image: "", from: "", to: "" };
      results.push({ ...result, place, writer: entry.step.writer });
    }
    return results;
  }

  private resultsOfEvent(event: PinEvent, branch: BranchView): PlacedResult[] {
    const { policy, facts, rules } = this;
    const { step, previous, pin: to } = event;
    if (!previous || !setsValue(event) || isIgnored(policy, to.file)) return [];
    const state = stateAfter(policy, previous);
    const { settings, order, automation } = valueChangeOf(policy, event);
    const from = previous.pin;
    // The fields are listed one by one, since spreading the value change would take a third of a replay's judging time.
    const input = { policy, branch, facts, event, settings, order, automation, state, from, to, now: step.time };
    const place = { file: to.file, line: to.line, image: to.image, from: from.tag, to: to.tag, pin: to.key };
    return applyToChange(rules, input).map((result) => ({ ...result, place, writer: step.writer }));
  }
}

function findingOf(result: PlacedResult, step: Step, policy: Policy): Finding {
  const { rule, level, place, message, remedy, retryAt, writer } = result;
  return {
    rule,
    level,
    commit: step.commit,
    ...place,
    automation: isAutomation(policy, writer),
    message,
    remedy,
    writer: writerLabel(writer),
    time: isoTime(step.time),
    retryAt: retryAt === undefined ? undefined : isoTime(retryAt),
  };
}

/** Keeps each pin's net change over the whole push. */
function trackChange(changes: Map<object, PassingChange>, event: PinEvent, policy: Policy): void {
  const { identity, previous, pin, deleted } = event;
  if (deleted) changes.delete(identity);
  if (!previous || !setsValue(event) || isIgnored(policy, pin.file)) return;
  const from = changes.get(identity)?.from ?? previous.pin.tag;
  changes.set(identity, { file: pin.file, line: pin.line, pin: pin.key, image: pin.image, from, to: pin.tag });
}
