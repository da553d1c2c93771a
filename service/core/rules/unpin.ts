import type { Violation } from "../judge/finding.ts";
import { changesValue } from "../pin-state/value-change.ts";
import type { RuleInput } from "./rule.ts";

export function unpin({ event, from, to, order, automation }: RuleInput): Violation | undefined {
  const floats = to.tag === "" || to.tag === "latest";
  if (!automation || !floats || !changesValue(event) || order.family(from.tag) === undefined) return undefined;
  return {
    rule: "unpin",
    message: `Automation may not replace the version ${from.tag} with ${to.tag || "no tag"}.`,
    remedy: "Check what gives this writer its tag. If it is meant, have a person make the change.",
  };
}
