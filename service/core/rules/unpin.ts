import { changesValue } from "../pin-state/value-change.ts";
import { defineRule } from "./rule.ts";

export const unpinRule = defineRule({
  id: "unpin",
  summary: "replaced a version with latest or no tag",
  binds: "automation",
  passedBy: ["declaration"],
  checkChange({ event, from, to, order }) {
    const floats = to.tag === "" || to.tag === "latest";
    if (!floats || !changesValue(event) || order.family(from.tag) === undefined) return undefined;
    return {
      message: `Automation may not replace the version ${from.tag} with ${to.tag || "no tag"}.`,
      remedy: "Check what gives this writer its tag. If it is meant, have a person make the change.",
    };
  },
});
