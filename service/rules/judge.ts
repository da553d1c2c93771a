import type { Entry, Ledger, PinEvent } from "../history/ledger.ts";
import type { Step } from "../history/step.ts";
import { formatDuration } from "../policy/duration.ts";
import { POLICY_FILE } from "../policy/parse.ts";
import { isIgnored } from "../policy/settings.ts";
import type { Policy } from "../policy/types.ts";
import { isAutomation, mayRollBack, writerLabel } from "../policy/writers.ts";
import type { Case, Hearing, Rule } from "./case.ts";
import { downgrade } from "./downgrade.ts";
import type { Finding, Judgement, Level, Objection, PassingChange } from "./finding.ts";
import { moveOf, setsValue } from "./move.ts";
import { stateAfter } from "./pin-state.ts";
import { policyFile } from "./policy-file.ts";
import { window } from "./window.ts";

const PIN_RULES: Rule[] = [downgrade, window];
const LAST_DATE = 8.64e15;

type Place = Pick<Finding, "file" | "line" | "image" | "from" | "to" | "pin">;

/** Judges steps as one push onto the ledger, which stays as it is. Each step's own time is the clock. */
export function judgePush(ledger: Ledger, steps: Step[], rules: Omit<Hearing, "landed">): Judgement {
  const trial = ledger.fork();
  const hearing = { ...rules, landed: ledger.last };
  const findings: Finding[] = [];
  const passing = new Map<object, PassingChange>();
  for (const step of steps) {
    const entry = trial.append(step);
    for (const finding of judgeEntry(entry, hearing)) findings.push(finding);
    for (const event of entry.events) notePassing(passing, event, rules.policy);
  }
  const refused = new Set(findings.filter(({ level }) => level === "refuse").map(({ file, pin }) => `${file}\0${pin}`));
  return { findings, passing: [...passing.values()].filter(({ file, pin }) => !refused.has(`${file}\0${pin}`)) };
}

/** The judge. Every way into the gate ends here. */
export function judgeEntry({ step, events }: Entry, hearing: Hearing): Finding[] {
  const findings = events.flatMap((event) => judgeEvent(event, hearing));
  const objection = policyFile(step, hearing);
  if (objection) {
    const place = { file: POLICY_FILE, line: objection.line ?? 1, image: "", from: "", to: "" };
    findings.push(findingOf(objection, levelOf(objection, hearing.policy.mode), place, step, hearing.policy));
  }
  return findings;
}

function judgeEvent(event: PinEvent, hearing: Hearing): Finding[] {
  const { policy } = hearing;
  const { step, previous, pin } = event;
  if (!previous || !setsValue(event) || isIgnored(policy, pin.file)) return [];
  const subject: Case = {
    ...hearing,
    ...moveOf(policy, event),
    from: previous.pin,
    state: stateAfter(policy, previous),
    now: step.time,
  };
  const objections = PIN_RULES.flatMap((rule) => rule(subject) ?? []);
  const place = { file: pin.file, line: pin.line, image: pin.image, from: previous.pin.tag, to: pin.tag, pin: pin.key };
  if (event.declared !== undefined && mayRollBack(subject.settings.rollbackBy, step.writer.pusher)) {
    return objections.map(({ rule, message }) =>
      findingOf({ rule, message: `${message} Declared: ${event.declared}` }, "allow", place, step, policy),
    );
  }
  return withRetryAdvice(objections, step.time).map((objection) =>
    findingOf(objection, levelOf(objection, subject.settings.mode), place, step, policy),
  );
}

/** A retry passes once the last wait is over, and never while another rule stands. */
function withRetryAdvice(objections: Objection[], now: number): Objection[] {
  const refusing = objections.filter(({ onlyWarns }) => !onlyWarns);
  const passesAt = Math.max(...refusing.map(({ retryAt }) => retryAt ?? Number.POSITIVE_INFINITY));
  return objections.map((objection) => {
    if (objection.retryAt === undefined) return objection;
    if (passesAt > LAST_DATE) return { ...objection, retryAt: undefined };
    const wait = formatDuration(Math.ceil((passesAt - now) / 1000) * 1000);
    const advice = `A retry will pass in ${wait}, at ${new Date(Math.ceil(passesAt / 1000) * 1000).toISOString().replace(".000", "")}.`;
    return { ...objection, retryAt: passesAt, remedy: [advice, objection.remedy].filter(Boolean).join(" ") };
  });
}

function levelOf({ onlyWarns }: Objection, mode: Policy["mode"]): Level {
  return onlyWarns || mode === "warn" ? "warn" : "refuse";
}

function findingOf(objection: Objection, level: Level, place: Place, step: Step, policy: Policy): Finding {
  return {
    rule: objection.rule,
    level,
    commit: step.commit,
    ...place,
    automation: isAutomation(policy, step.writer),
    message: objection.message,
    remedy: objection.remedy,
    writer: writerLabel(step.writer),
    time: new Date(step.time).toISOString(),
    retryAt: objection.retryAt === undefined ? undefined : new Date(objection.retryAt).toISOString(),
  };
}

function notePassing(passing: Map<object, PassingChange>, event: PinEvent, policy: Policy): void {
  const { identity, previous, pin, deleted } = event;
  if (deleted) passing.delete(identity);
  if (!previous || !setsValue(event) || isIgnored(policy, pin.file)) return;
  const from = passing.get(identity)?.from ?? previous.pin.tag;
  passing.set(identity, { file: pin.file, line: pin.line, pin: pin.key, image: pin.image, from, to: pin.tag });
}
