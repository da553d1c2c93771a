import { z } from "zod";
import type { Lookup } from "../evidence/types.ts";
import { valueText } from "../format/values.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import { choice, isOff } from "../policy/fields.ts";
import type { PinSettings } from "../policy/types.ts";
import { checkAddedPins } from "./added-pins.ts";
import { defineRule, type Violation } from "./rule.ts";

export const missingRule = defineRule({
  id: "missing",
  summary: "named a version that the registry lacks",
  binds: "everyone",
  // A rollback to an image that was deleted deploys nothing either.
  passedBy: [],
  settings: {
    missing: {
      schema: z.preprocess((value) => (isOff(value) ? "off" : value), choice("warn", "refuse", "off")),
      default: "warn",
      description: "What happens to a new value that an allowed registry does not have.",
      isPerPin: true,
    },
  },
  checkChange: ({ event, settings, lookup }) => check(event, settings, lookup),
  checkCommit: (input) => checkAddedPins(input, check),
});

function check({ pin }: PinEvent, { missing }: PinSettings, lookup: Lookup | undefined): Violation | undefined {
  if (missing === "off" || lookup?.isPresent !== false) return undefined;
  return {
    message: `${lookup.registry} does not have ${valueText(pin)} of ${pin.image}.`,
    remedy: "Check the tag, and that the image is published before this push. A retry passes once it is.",
    onlyWarns: missing === "warn",
  };
}
