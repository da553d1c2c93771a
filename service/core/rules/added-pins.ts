import type { Lookup } from "../evidence/types.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import { kindOf } from "../pins/kind.ts";
import { settingsFor } from "../policy/settings.ts";
import type { PinSettings } from "../policy/types.ts";
import type { CommitInput, FileViolation, Violation } from "./rule.ts";

/** Checks the look-ups of the pins that a commit adds, which `checkChange` does not see. */
export function checkAddedPins(
  { entry, policy, facts }: CommitInput,
  check: (event: PinEvent, settings: PinSettings, lookup: Lookup) => Violation | undefined,
): FileViolation[] {
  const violations: FileViolation[] = [];
  for (const event of entry.events) {
    const lookup = event.previous ? undefined : facts.evidence.lookupFor(event);
    if (!lookup) continue;
    const { pin } = event;
    const settings = settingsFor(policy, pin.file, pin.image);
    const violation = check(event, settings, lookup);
    if (violation)
      violations.push({ ...violation, file: pin.file, line: pin.line, event, settings, kind: kindOf(pin) });
  }
  return violations;
}
