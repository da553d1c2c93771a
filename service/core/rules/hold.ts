import { type Hold, holdEnd, holdsSetBy, isInForce, isPutBack } from "../pin-state/holds.ts";
import type { RollbackKind } from "../pin-state/rollback.ts";
import { whenAndWho } from "../pin-state/value-change.ts";
import { formatDuration } from "../policy/duration.ts";
import { duration } from "../policy/fields.ts";
import { defineRule, type RuleInput, type Violation } from "./rule.ts";

const LISTED_HOLDS = 5;

export const holdRule = defineRule({
  id: "hold",
  summary: "undid a rollback",
  binds: "automation",
  passedBy: ["declaration"],
  settings: {
    hold: {
      schema: duration({ forever: true }),
      default: 24 * 60 * 60_000,
      description: "How long automation may not undo a deliberate rollback.",
      isPerPin: true,
    },
  },
  checkChange,
});

function checkChange(input: RuleInput): Violation | undefined {
  const { event, state, settings, now } = input;

  const found = state.holds.find((it) => isPutBack(it, input) && isInForce(it, settings, event.selector, now));
  if (!found) return undefined;
  const reason = found.rollback.declared === undefined ? "" : ` (${found.rollback.declared})`;
  const message = `${found.value} was rolled back ${whenAndWho(found.rollback, now)}${reason}.`;
  if (found.kind === "excluded") {
    return {
      message: `${message} The ImagePolicy ${event.pin.marker} excludes it.`,
      remedy: "Let this cluster sync that ImagePolicy, or widen the ImagePolicy to end the hold.",
    };
  }
  const end = holdEnd(found, settings);
  return {
    message,
    remedy: "Publish a newer image, or have a person put this one back, which ends the hold.",
    retryAt: Number.isFinite(end) ? end : undefined,
  };
}

/** A message that names the holds which an accepted rollback sets, and their effect on automation. */
export function holdNotice(input: RuleInput, rollbackKind: RollbackKind | undefined): string | undefined {
  const { event, state, settings, policy, now } = input;
  const holds = holdsSetBy(input, rollbackKind, state.floors).filter((it) =>
    isInForce(it, settings, event.selector, now),
  );
  if (holds.length === 0) return undefined;
  let until = Number.isFinite(settings.hold) ? `for ${formatDuration(settings.hold)}` : "until a person puts it back";
  if (rollbackKind === "image-policy") until = "while the ImagePolicy excludes it";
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
