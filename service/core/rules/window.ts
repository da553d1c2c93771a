import { valueText } from "../format/values.ts";
import { changesValue, whenAndWho } from "../pin-state/value-change.ts";
import { formatDuration } from "../policy/duration.ts";
import { choice, duration } from "../policy/fields.ts";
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
      default: "pin" as const,
      description: "What a change starts a window for.",
      isPerPin: true,
    },
  },
  looksBack: (all) =>
    all.some(({ windowScope }) => windowScope === "branch") ? Math.max(...all.map(({ window = 0 }) => window)) : 0,
  checkChange({ event, settings: { window, windowScope }, branch, now }) {
    if (!changesValue(event)) return undefined;
    const competing = branch.recentAutomatedChange(event, { duration: window, scope: windowScope, after: "competing" });
    if (!competing) return undefined;
    const what = competing.identity === event.identity ? "This pin" : `${competing.pin.file}:${competing.pin.line}`;
    return {
      message: `${what} was changed ${whenAndWho(competing, now)}, to ${valueText(competing.pin)}. Competing automation waits ${formatDuration(window)}.`,
      retryAt: competing.step.time + window,
    };
  },
});
