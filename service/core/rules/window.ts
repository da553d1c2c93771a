import { valueText } from "../format/values.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import { changesValue, whenAndWho } from "../pin-state/value-change.ts";
import { formatDuration } from "../policy/duration.ts";
import { choice, duration } from "../policy/fields.ts";
import { compete } from "../policy/writers.ts";
import { defineRule } from "./rule.ts";

export const windowRule = defineRule({
  id: "window",
  summary: "came just after a competing writer",
  binds: "automation",
  passedBy: ["declaration", "automatic-rollback"],
  settings: {
    window: {
      schema: duration(),
      default: 60_000,
      description: "How long automation must wait after competing automation changed a pin.",
      isPerPin: true,
    },
    windowScope: {
      schema: choice("pin", "file", "branch"),
      default: "pin",
      description: "What a change starts a window for.",
      isPerPin: true,
    },
  },
  looksBack: (all) =>
    all.some(({ windowScope }) => windowScope === "branch") ? Math.max(...all.map(({ window = 0 }) => window)) : 0,
  checkChange({ event, from, to, settings: { window, windowScope }, branch, now }) {
    if (!changesValue(event)) return undefined;
    const isInScope = (other: PinEvent): boolean =>
      other.identity === event.identity ||
      windowScope === "branch" ||
      (windowScope === "file" && (other.pin.file === to.file || other.pin.file === from.file));
    const competing = branch.recentAutomatedChange(
      event,
      window,
      (other) => isInScope(other) && !other.step.autocommit && compete(other.step.writer, event.step.writer),
    );
    if (!competing) return undefined;
    const what = competing.identity === event.identity ? "This pin" : `${competing.pin.file}:${competing.pin.line}`;
    return {
      message: `${what} was changed ${whenAndWho(competing, now)}, to ${valueText(competing.pin)}. Competing automation waits ${formatDuration(window)}.`,
      retryAt: competing.step.time + window,
    };
  },
});
