import type { Case } from "./case.ts";
import type { Objection } from "./finding.ts";
import { changesValue } from "./move.ts";

export function unpin({ event, from, to, order, automation }: Case): Objection | undefined {
  const floats = to.tag === "" || to.tag === "latest";
  if (!automation || !floats || !changesValue(event) || order.family(from.tag) === undefined) return undefined;
  return {
    rule: "unpin",
    message: `Automation may not replace the version ${from.tag} with ${to.tag || "no tag"}.`,
    remedy: "Check what gives this writer its tag. If it is meant, have a person make the change.",
  };
}
