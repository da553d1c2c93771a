import { shortId } from "../../core/format/values.ts";
import { distinctChanges, type PassingChange } from "../../core/judge/finding.ts";
import { listOfChanges } from "../../core/judge/text.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import type { NewAlert } from "../../infra/store/alert-store.ts";
import { idOf } from "../../infra/store/ids.ts";
import type { Judge } from "../gate/prepare-judge.ts";
import { deedsIn, type NotableStep } from "./deeds.ts";

/** The alerts for one step that has just landed. */
export function landedAlerts(judge: Judge, notable: NotableStep, now: number): NewAlert[] {
  const { branch, entry } = notable;
  const { step, position } = entry;
  // If the gate did not see the commit land, its date cannot be trusted.
  const since = step.seen ? step.time : now;
  const alert = (event: NewAlert["event"], writer: string, changes: PassingChange[], text: string): NewAlert => {
    const details = { branch, writer, commit: step.commit, changes };
    return { key: `${event} ${branch} ${position} ${idOf(writer)}`, event, since, text, details };
  };
  const announced = { ...notable, rollbacks: notable.rollbacks.filter(({ isAnnounced }) => isAnnounced) };
  const alerts = deedsIn(announced).map(({ event, by, changes, text }) => alert(event, by, changes, text));
  if (step.seen && !step.unjudged) return alerts;
  // Judge in enforce mode, where only an accidental downgrade is refused. A deliberate or doubtful one only warns.
  const findings = judge.enforcing().judgeEntry(entry);
  const lowered = distinctChanges(findings.filter(({ level, rule }) => rule === "downgrade" && level === "refuse"));
  if (lowered.length === 0) return alerts;
  const writer = writerLabel(step.writer);
  const text = `A downgrade by ${writer} landed on ${branch} in ${shortId(step.commit)} without being judged: ${listOfChanges(lowered)}.`;
  return [...alerts, alert("unjudged", writer, lowered, text)];
}
