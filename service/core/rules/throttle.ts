import { changesValue, whenAndWho } from "../pin-state/value-change.ts";
import { formatDuration } from "../policy/duration.ts";
import { duration } from "../policy/fields.ts";
import { defineRule } from "./rule.ts";

export const throttleRule = defineRule({
  id: "throttle",
  summary: "came too soon after other automation",
  binds: "automation",
  passedBy: ["declaration"],
  settings: {
    throttle: {
      schema: duration(),
      default: 0,
      description: "How long all automation must wait after any of it changed a pin on the branch.",
      isPerPin: false,
    },
  },
  looksBack: (all) => Math.max(...all.map(({ throttle = 0 }) => throttle)),
  checkChange({ event, settings: { throttle }, branch, now }) {
    if (!changesValue(event)) return undefined;
    const last = branch.recentAutomatedChange(event, { duration: throttle, scope: "branch", after: "any" });
    if (!last) return undefined;
    return {
      message: `${last.pin.file} was changed ${whenAndWho(last, now)}. Automation lands at most one push in ${formatDuration(throttle)}.`,
      retryAt: last.step.time + throttle,
    };
  },
});
