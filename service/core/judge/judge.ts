import type { Provenance } from "../evidence/types.ts";
import { isoTime, valueText } from "../format/values.ts";
import type { Ledger, LedgerEntry, PinEvent } from "../ledger/ledger.ts";
import { markRestored } from "../ledger/restore.ts";
import type { Step } from "../ledger/step.ts";
import { markWaited } from "../pin-state/allow-after.ts";
import { BranchView } from "../pin-state/branch-view.ts";
import { isPermitted } from "../pin-state/declaration.ts";
import { PinFloors } from "../pin-state/pin-floors.ts";
import { type PinState, stateAtHand, workOutState } from "../pin-state/pin-state.ts";
import { RecentChanges } from "../pin-state/recent-changes.ts";
import { directionOf, setsValue, type ValueChange, valueChangeOf } from "../pin-state/value-change.ts";
import { weigh, withRelatives } from "../pin-state/weigh.ts";
import type { PlacedPin } from "../pins/types.ts";
import { isIgnored, isJudged, kindMode } from "../policy/settings.ts";
import type { Policy, Writer } from "../policy/types.ts";
import { isAutomation, writerLabel } from "../policy/writers.ts";
import { parseEdit } from "../policy-file/in-force.ts";
import { RULES, type RuleId } from "../rules/index.ts";
import type { Facts, Rule } from "../rules/rule.ts";
import type { Direction } from "../tags/types.ts";
import { finish, type Work } from "../work.ts";
import { applyToChange, applyToCommit, type RuleResult, type Strictness } from "./apply-rules.ts";
import { changeBetween, type Finding, type PassingChange, type PushJudgement, pinAddressOf } from "./finding.ts";

type Place = Omit<PassingChange, "pin"> & Pick<Finding, "order" | "pin">;
type PlacedResult = RuleResult & { place: Place; writer: Writer };

const NO_FLOORS = new PinFloors();

/** Applies a policy to steps on one branch. It does no I/O and reads no clock: each step has its own time. */
export class Judge {
  constructor(
    private readonly ledger: Ledger,
    private readonly policy: Policy,
    private readonly facts: Facts,
    private readonly rules: Rule<RuleId>[] = RULES,
    private readonly strictness: Strictness = "as-set",
    private readonly recent = new RecentChanges(policy),
  ) {}

  /** The same judge, with `mode: enforce` everywhere. With "kinds", it also enforces the kinds that only warn. */
  enforcing(strictness: Strictness = "mode"): Judge {
    return new Judge(this.ledger, this.policy, this.facts, this.rules, strictness, this.recent);
  }

  /** Judges steps as one push on top of the ledger, without changing the ledger. */
  *judgingPush(pushed: Step[]): Work<PushJudgement> {
    const { policy } = this;
    const { refusedSince } = this.facts;
    const trial = this.ledger.fork();
    const branch = new BranchView(this.ledger, trial.last, policy, this.recent, this.provenance);
    const judgement: PushJudgement = { findings: [], passing: [], steps: [], waitKeys: [] };
    const passing = new Map<object, PassingChange>();
    for (const step of markRestored(pushed, trial)) {
      const entry = trial.append(refusedSince.known ? markWaited(step, trial, policy, refusedSince.value) : step);
      const results = yield* this.resultsOf(entry, branch, true);
      judgement.steps.push(stepToStore(entry));
      for (const result of results) {
        judgement.findings.push(findingOf(result, step, policy));
        if (result.waitKey && result.level === "refuse") judgement.waitKeys.push(result.waitKey);
        yield;
      }
      for (const event of entry.events) trackChange(passing, event, policy);
      yield;
    }
    const refused = new Set(judgement.findings.filter(({ level }) => level === "refuse").map(pinAddressOf));
    return { ...judgement, passing: [...passing.values()].filter((change) => !refused.has(pinAddressOf(change))) };
  }

  /** Judges an entry that the ledger already has, as a push of its own. */
  judgeEntry(entry: LedgerEntry): Finding[] {
    const branch = new BranchView(this.ledger, entry.previous, this.policy, this.recent, this.provenance);
    return finish(this.resultsOf(entry, branch, false)).map((result) => findingOf(result, entry.step, this.policy));
  }

  get provenance(): Provenance {
    return this.facts.evidence.provenance;
  }

  /** How the value of an event that this judge was prepared for compares with another value of that pin. */
  compare(earlier: PlacedPin, event: PinEvent): Direction {
    const change = valueChangeOf(this.policy, event, this.provenance);
    return NO_FLOORS.compare(earlier, weigh(change, NO_FLOORS, this.facts.evidence.lookupFor(event))).direction;
  }

  /** The events of a trial entry are this judge's own, and get the evidence that they were judged with. */
  private *resultsOf(entry: LedgerEntry, branch: BranchView, isTrial: boolean): Work<PlacedResult[]> {
    const { policy, facts, rules } = this;
    const { provenance, lookupFor } = facts.evidence;
    const results: PlacedResult[] = [];
    if (entry.step.restored) return results;
    for (const event of entry.events) {
      const { previous, pin, restored } = event;
      if (!setsValue(event) || restored || isIgnored(policy, pin.file)) continue;
      const lookup = lookupFor(event);
      if (!previous && !lookup) continue;
      const unweighed = valueChangeOf(policy, event, provenance);
      if (kindMode(unweighed.settings, unweighed.kind) === "off") continue;
      const state =
        previous && (stateAtHand(policy, previous, provenance) ?? (yield* workOutState(policy, previous, provenance)));
      const floors = state?.floors ?? NO_FLOORS;
      let change = weigh(unweighed, floors, lookup);
      if (isTrial && lookup) {
        change = withRelatives(change, floors);
        event.evidence = change.evidence;
      }
      if (!previous || !state) continue;
      for (const result of this.resultsOfChange(change, previous, state, branch)) results.push(result);
      if (entry.events.length > 1) yield;
    }
    for (const result of applyToCommit(rules, { entry, policy, branch, facts, parseEdit }, this.strictness)) {
      const place = { file: result.file, line: result.line ?? 1, kind: result.kind, image: "", from: "", to: "" };
      results.push({ ...result, place, writer: entry.step.writer });
    }
    return results;
  }

  private resultsOfChange(
    change: ValueChange,
    previous: PinEvent,
    state: PinState,
    branch: BranchView,
  ): PlacedResult[] {
    const { policy, facts, rules } = this;
    const { event, to, settings, kind, order, automation, provenance, evidence } = change;
    const { step } = event;
    const from = previous.pin;
    const declared = state.declarationOf(change);
    const declaration = declared && isPermitted(change) ? declared : undefined;
    // The fields are listed one by one, since spreading the value change would take a third of a replay's judging time.
    const input = {
      policy,
      branch,
      facts,
      event,
      settings,
      kind,
      order,
      automation,
      provenance,
      evidence,
      lookup: facts.evidence.lookupFor(event),
      state,
      declaration,
      from,
      to,
      now: step.time,
    };
    const results = applyToChange(rules, input, this.strictness);
    if (results.length === 0) return [];
    const place = { ...changeBetween(from, to), kind, digest: to.digest, order: directionOf(change) };
    return results.map((result) => ({
      ...result,
      message: result.message + originNote(previous, to),
      place,
      writer: step.writer,
    }));
  }
}

/** An entry's step as it is stored. Each change has the event at its own index. */
function stepToStore({ step, events }: LedgerEntry): Step {
  if (!events.some(({ evidence }) => evidence)) return step;
  return { ...step, changes: step.changes.map((change, index) => ({ ...change, evidence: events[index]?.evidence })) };
}

/** Explains a value that the pin's own file does not show. */
function originNote({ pin: from, takesOver, deleted }: PinEvent, to: PlacedPin): string {
  if (takesOver && deleted) return " The pin that was in this place has moved away, and the place keeps its floor.";
  if (takesOver && takesOver.pin.tag !== to.tag)
    return ` The pin moves to a place that last had ${valueText(takesOver.pin)}, and that keeps its floor.`;
  if (to.inheritedFrom) return ` No entry here sets the tag now, so it comes from ${to.inheritedFrom}.`;
  if (to.ends) return " The commit also takes its marker off.";
  return from.inheritedFrom ? ` Without this entry, the tag came from ${from.inheritedFrom}.` : "";
}

function findingOf(result: PlacedResult, step: Step, policy: Policy): Finding {
  const { rule, level, place, message, remedy, retryAt, endsHold, writer } = result;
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
    endsHold,
  };
}

/** Keeps each pin's net change over the whole push. */
function trackChange(changes: Map<object, PassingChange>, event: PinEvent, policy: Policy): void {
  const { identity, previous, pin, deleted } = event;
  if (deleted) changes.delete(identity);
  if (!previous || !setsValue(event) || !isJudged(policy, pin)) return;
  const earlier = changes.get(identity);
  const from = earlier ? { tag: earlier.from, digest: earlier.fromDigest ?? "" } : previous.pin;
  changes.set(identity, changeBetween(from, pin));
}
