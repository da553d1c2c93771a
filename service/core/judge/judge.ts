import { NO_ACTIONS } from "../actions/types.ts";
import type { Provenance } from "../evidence/types.ts";
import { isoTime, valueText } from "../format/values.ts";
import type { Ledger, LedgerEntry, PinEvent } from "../ledger/ledger.ts";
import { markRestored } from "../ledger/restore.ts";
import type { Step } from "../ledger/step.ts";
import { markWaited } from "../pin-state/allow-after.ts";
import { BranchView } from "../pin-state/branch-view.ts";
import { isPermitted } from "../pin-state/declaration.ts";
import { PinFloors } from "../pin-state/pin-floors.ts";
import { inItsStage, type PinState, stateAtHand, workOutState } from "../pin-state/pin-state.ts";
import { RecentChanges } from "../pin-state/recent-changes.ts";
import { directionOf, setsValue, type ValueChange, valueChangeOf } from "../pin-state/value-change.ts";
import { weigh, withRelatives } from "../pin-state/weigh.ts";
import { kindOf, type PinKind } from "../pins/kind.ts";
import type { PlacedPin } from "../pins/types.ts";
import { isIgnored, isJudged, kindMode, settingsFor } from "../policy/settings.ts";
import type { PinSettings, Policy, Writer } from "../policy/types.ts";
import { isAutomation, writerLabel } from "../policy/writers.ts";
import { parseEdit } from "../policy-file/in-force.ts";
import { RULES, type RuleId } from "../rules/index.ts";
import type { Facts, Rule } from "../rules/rule.ts";
import type { Direction } from "../tags/types.ts";
import { finish, type Work } from "../work.ts";
import {
  applyToChange,
  applyToCommit,
  applyToPin,
  type RuleResult,
  type Strictness,
  withAllowance,
} from "./apply-rules.ts";
import {
  changeBetween,
  changeOf,
  type Finding,
  type PassingChange,
  type PushJudgement,
  pinAddressOf,
} from "./finding.ts";
import { PushMarks } from "./marks.ts";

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
    const { refusedSince, actions } = this.facts;
    const marks = new PushMarks(actions.known ? actions.value : NO_ACTIONS, pushed.at(-1)?.writer);
    const trial = this.ledger.fork();
    const branch = new BranchView(this.ledger, trial.last, policy, this.recent, this.provenance);
    const judgement: PushJudgement = { findings: [], passing: [], steps: [], waitKeys: [] };
    const passing = new Map<object, PassingChange>();
    for (const step of markRestored(pushed, trial)) {
      const entry = trial.append(refusedSince.known ? markWaited(step, trial, policy, refusedSince.value) : step);
      const results = yield* this.resultsOf(entry, branch, marks);
      judgement.steps.push(marks.stepToStore(entry));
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
    return finish(this.resultsOf(entry, branch)).map((result) => findingOf(result, entry.step, this.policy));
  }

  get provenance(): Provenance {
    return this.facts.evidence.provenance;
  }

  /** How the value of an event that this judge was prepared for compares with another value of that pin. */
  compare(earlier: PlacedPin, event: PinEvent): Direction {
    const change = valueChangeOf(this.policy, event, this.provenance);
    return NO_FLOORS.compare(earlier, weigh(change, NO_FLOORS, this.facts.evidence.lookupFor(event))).direction;
  }

  /** With `marks`, the entry's events are this judge's own, and keep what they were judged with. */
  private *resultsOf(entry: LedgerEntry, branch: BranchView, marks?: PushMarks): Work<PlacedResult[]> {
    const { policy, facts, rules } = this;
    const { provenance, lookupFor } = facts.evidence;
    const results: PlacedResult[] = [];
    if (entry.step.restored) return results;
    for (const event of entry.events) {
      const { previous, pin, restored } = event;
      if (restored) continue;
      marks?.markAllowed(event);
      const isChange = setsValue(event) && !isIgnored(policy, pin.file);
      if (!isChange || !previous) for (const result of this.resultsOfPin(event, branch)) results.push(result);
      const lookup = isChange ? lookupFor(event) : undefined;
      if (!isChange || (!previous && !lookup)) continue;
      const unweighed = valueChangeOf(policy, event, provenance);
      const own = this.rulesFor(unweighed.settings, unweighed.kind);
      if (own.length === 0) continue;
      const state =
        previous && (stateAtHand(policy, previous, provenance) ?? (yield* workOutState(policy, previous, provenance)));
      const floors = state?.floors ?? NO_FLOORS;
      let change = weigh(unweighed, floors, lookup);
      if (marks && lookup) {
        change = withRelatives(change, floors);
        event.evidence = change.evidence;
      }
      if (!previous || !state) continue;
      marks?.markHoldEnds(change, state);
      for (const result of this.resultsOfChange(own, inItsStage(change, state), previous, state, branch))
        results.push(result);
      if (entry.events.length > 1) yield;
    }
    for (const result of applyToCommit(rules, { entry, policy, branch, facts, parseEdit }, this.strictness)) {
      const { file, line = 1, kind, rule, level } = result;
      const allowance = level === "refuse" ? marks?.allowanceFor(entry, file, rule) : undefined;
      const place = { file, line, kind, image: "", from: "", to: "" };
      results.push({ ...(allowance ? withAllowance(result, allowance) : result), place, writer: entry.step.writer });
    }
    return results;
  }

  /** For a kind that is off, only a lock counts. */
  private rulesFor(settings: PinSettings, kind: PinKind): Rule<RuleId>[] {
    if (kindMode(settings, kind) !== "off") return this.rules;
    const { actions } = this.facts;
    return actions.known && actions.value.locks.length > 0 ? this.rules.filter((it) => it.isAlwaysEnforced) : [];
  }

  private resultsOfPin(given: PinEvent, branch: BranchView): PlacedResult[] {
    const { policy, facts } = this;
    // For the gate, a pin that moves into an ignored file is gone.
    const left = isIgnored(policy, given.pin.file) ? given.previous : undefined;
    const event = left && !left.deleted ? { ...given, pin: left.pin, deleted: true } : given;
    const { pin, step } = event;
    if (isIgnored(policy, pin.file)) return [];
    const settings = settingsFor(policy, pin.file, pin.image);
    const input = { policy, branch, facts, event, settings, now: step.time };
    return applyToPin(this.rulesFor(settings, kindOf(pin)), input, this.strictness).map((result) => ({
      ...result,
      place: changeOf(event),
      writer: step.writer,
    }));
  }

  private resultsOfChange(
    rules: Rule<RuleId>[],
    change: ValueChange,
    previous: PinEvent,
    state: PinState,
    branch: BranchView,
  ): PlacedResult[] {
    const { policy, facts } = this;
    const { event, to, settings, kind, order, automation, provenance, evidence, follows } = change;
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
      follows,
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
    wouldRefuse: level === "warn" ? !result.onlyWarns : undefined,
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
