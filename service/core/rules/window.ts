import type { Violation } from "../judge/finding.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import { changesValue } from "../pin-state/value-change.ts";
import { formatDuration } from "../policy/duration.ts";
import { compete } from "../policy/writers.ts";
import { type RuleInput, recentAutomatedChange, whenAndWho } from "./rule.ts";

export function window(subject: RuleInput): Violation | undefined {
  const { event, from, to, settings, automation, now } = subject;
  if (!automation || !changesValue(event)) return undefined;
  const isInScope = (other: PinEvent): boolean =>
    other.identity === event.identity ||
    settings.windowScope === "branch" ||
    (settings.windowScope === "file" && (other.pin.file === to.file || other.pin.file === from.file));
  const rival = recentAutomatedChange(
    subject,
    settings.window,
    (other) => isInScope(other) && !other.step.autocommit && compete(other.step.writer, event.step.writer),
  );
  if (!rival) return undefined;
  const what = rival.identity === event.identity ? "This pin" : `${rival.pin.file}:${rival.pin.line}`;
  return {
    rule: "window",
    message: `${what} was changed ${whenAndWho(rival, now)}, to ${rival.pin.tag || "no tag"}. Competing automation waits ${formatDuration(settings.window)}.`,
    retryAt: rival.step.time + settings.window,
  };
}
