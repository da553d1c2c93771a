import { valueText } from "../format/values.ts";
import { changesValue } from "../pin-state/value-change.ts";
import { kindOf } from "../pins/kind.ts";
import { isLatest, isUnset } from "../pins/value.ts";
import { isIgnored, settingsFor } from "../policy/settings.ts";
import { type CommitInput, defineRule, type FileViolation, type RuleInput, type Violation } from "./rule.ts";

/** With a digit, so that a word such as "defaced" is none. `git describe` puts g before it, and chartpress h. */
const HASH = /(?<![0-9a-z])[gh]?(?=[a-f]*\d)[0-9a-f]{7,64}(?![0-9a-z])/i;
const BY_A_PERSON = "If it is meant, have a person make the change.";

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
    remedy: `Check what gives this writer its tag: a variable may be unset. ${BY_A_PERSON}`,
  };
}

/** `yq ... FILE > FILE` leaves a file like this. */
function checkCommit({ entry: { step, events }, policy }: CommitInput): FileViolation[] {
  if (!step.emptied) return [];
  const files = new Set(step.emptied.filter((file) => !isIgnored(policy, file)));
  // Pins that moved to another file are not lost.
  const lost = events.filter(({ deleted, pin }) => deleted && files.has(pin.file) && (pin.tag || pin.digest));
  return lost.map((event) => ({
    file: event.pin.file,
    event,
    settings: settingsFor(policy, event.pin.file, event.pin.image),
    kind: kindOf(event.pin),
    message: "Automation may not leave a file that held versions empty or null.",
    remedy: "Check the step that writes this file. To remove what it held, delete the file.",
  }));
}
