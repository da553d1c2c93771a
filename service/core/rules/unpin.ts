import { valueText } from "../format/values.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import { changesValue, setsValue } from "../pin-state/value-change.ts";
import { kindOf } from "../pins/kind.ts";
import type { PlacedPin } from "../pins/types.ts";
import { isLatest, isUnset } from "../pins/value.ts";
import { isIgnored, settingsFor } from "../policy/settings.ts";
import { type CommitInput, defineRule, type FileViolation, type RuleInput, type Violation } from "./rule.ts";

/** With a digit, so that a word such as "defaced" is none. `git describe` puts g before it, and chartpress h. */
const HASH = /(?<![0-9a-z])[gh]?(?=[a-f]*\d)[0-9a-f]{7,64}(?![0-9a-z])/i;
const CHECK_THE_TAG =
  "Check what gives this writer its tag: a variable may be unset. If it is meant, have a person make the change.";

export const unpinRule = defineRule({
  id: "unpin",
  summary: "replaced a version with latest, null or nothing",
  binds: "automation",
  passedBy: ["declaration"],
  checkChange,
  checkCommit,
});

function checkChange({ event, from, to, order }: RuleInput): Violation | undefined {
  if (to.digest || !changesValue(event)) return undefined;
  const wasPinned = (): boolean => from.digest !== "" || order.family(from.tag) !== undefined || HASH.test(from.tag);
  if (!isUnset(to.tag) && !(isLatest(to.tag) && wasPinned())) return undefined;
  return {
    message: `Automation may not replace the version ${valueText(from)} with ${to.tag || "no tag"}.`,
    remedy: CHECK_THE_TAG,
  };
}

function checkCommit({ entry: { step, events }, policy }: CommitInput): FileViolation[] {
  const emptied = step.emptied && new Set(step.emptied);
  const violations: FileViolation[] = [];
  for (const event of events) {
    const { pin } = event;
    const violation = event.deleted ? emptied && lostWithContent(pin, emptied) : addedUnset(event);
    if (!violation || isIgnored(policy, pin.file)) continue;
    const settings = settingsFor(policy, pin.file, pin.image);
    violations.push({
      ...violation,
      file: pin.file,
      line: event.deleted ? 1 : pin.line,
      event,
      settings,
      kind: kindOf(pin),
    });
  }
  return violations;
}

/** `yq ... FILE > FILE` leaves a file empty. Pins that moved to another file are not deleted, so do not come here. */
function lostWithContent({ file, tag, digest }: PlacedPin, emptied: Set<string>): Violation | undefined {
  if (!emptied.has(file) || !(tag || digest)) return undefined;
  return {
    message: "Automation may not leave a file that held versions empty or null.",
    remedy: "Check the step that writes this file. To remove what it held, delete the file.",
  };
}

/** `checkChange` does not see a pin that is new. One that names no image may be any setting, as `LOG_TAG=none` is. */
function addedUnset(event: PinEvent): Violation | undefined {
  const { image, tag, digest } = event.pin;
  if (!image || digest || changesValue(event) || !setsValue(event) || !isUnset(tag)) return undefined;
  return { message: `Automation may not add ${image} with the tag ${tag}.`, remedy: CHECK_THE_TAG };
}
