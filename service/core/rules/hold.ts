import type { Violation } from "../judge/finding.ts";
import { type Hold, holdEnd, holdsSetBy, isInForce, isPutBack } from "../pin-state/holds.ts";
import type { RollbackKind } from "../pin-state/rollback.ts";
import { formatDuration } from "../policy/duration.ts";
import { type RuleInput, whenAndWho } from "./rule.ts";

const LISTED_HOLDS = 5;

export function hold(subject: RuleInput): Violation | undefined {
  const { event, state, settings, automation, now } = subject;
  if (!automation) return undefined;
  const found = state.holds.find((it) => isPutBack(it, subject) && isInForce(it, settings, event.selector, now));
  if (!found) return undefined;
  const reason = found.rollback.declared === undefined ? "" : ` (${found.rollback.declared})`;
  const message = `${found.value} was rolled back ${whenAndWho(found.rollback, now)}${reason}.`;
  if (found.kind === "excluded") {
    return {
      rule: "hold",
      message: `${message} The ImagePolicy ${event.pin.marker} excludes it.`,
      remedy: "Let this cluster sync that ImagePolicy, or widen the ImagePolicy to end the hold.",
    };
  }
  const end = holdEnd(found, settings);
  return {
    rule: "hold",
    message,
    remedy: "Publish a newer image, or have a person put this one back, which ends the hold.",
    retryAt: Number.isFinite(end) ? end : undefined,
  };
}

/** What an accepted rollback now holds, and what that means for automation. */
export function holdNotice(subject: RuleInput, ground: RollbackKind | undefined): string | undefined {
  const { event, state, settings, policy, now } = subject;
  const holds = holdsSetBy(subject, ground, state.floors).filter((it) => isInForce(it, settings, event.selector, now));
  if (holds.length === 0) return undefined;
  let until = Number.isFinite(settings.hold) ? `for ${formatDuration(settings.hold)}` : "until a person puts it back";
  if (ground === "image-policy") until = "while the ImagePolicy excludes it";
  const effect =
    policy.salvage.length > 0
      ? "Automation that still wants it is refused; salvage lands the rest of the batch for the pushers that it names."
      : "Automation that still wants it is refused, with its whole batch, until its ImagePolicy is narrowed or suspended.";
  return `Now holding ${listed(holds)} ${until}. ${effect}`;
}

function listed(holds: Hold[]): string {
  const latest = holds.slice(-LISTED_HOLDS).map(({ value }) => value);
  return latest.join(", ") + (holds.length > latest.length ? ` and ${holds.length - latest.length} more` : "");
}
