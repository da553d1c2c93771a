import type { Lookup } from "../evidence/types.ts";
import { declarerOf } from "../pin-state/declaration.ts";
import { choice } from "../policy/fields.ts";
import type { PinSettings } from "../policy/types.ts";
import { mayRollBack } from "../policy/writers.ts";
import { checkAddedPins } from "./added-pins.ts";
import { defineRule, type Violation } from "./rule.ts";

export const unverifiedRule = defineRule({
  id: "unverified",
  summary: "could not be checked against its source or registry",
  binds: "everyone",
  // A declared change is only warned of: nobody knows whether its image exists.
  passedBy: [],
  settings: {
    evidence: {
      schema: choice("optional", "required"),
      default: "optional",
      description: "required leaves a push undecided if a source or an allowed registry cannot be asked.",
      isPerPin: true,
    },
  },
  checkChange: ({ settings, lookup, declaration }) => check(settings, lookup, declaration !== undefined),
  checkCommit: (input) =>
    checkAddedPins(input, (event, settings, lookup) => {
      const isDeclared = event.declared !== undefined && mayRollBack(settings.rollbackBy, declarerOf(event));
      return check(settings, lookup, isDeclared);
    }),
});

function check({ evidence }: PinSettings, lookup: Lookup | undefined, isDeclared: boolean): Violation | undefined {
  if (!lookup?.gaps.length) return undefined;
  const message = lookup.gaps.join(" ");
  if (evidence === "optional" || isDeclared)
    return { message: `${message} This was judged without it.`, onlyWarns: true };
  return {
    message: `${message} The policy has "evidence: required".`,
    remedy: "Try again once it answers. A declared rollback passes without it.",
  };
}
