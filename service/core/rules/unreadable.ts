import type { Violation } from "../judge/finding.ts";
import type { Step, UnreadableFile } from "../ledger/step.ts";
import type { PinSettings, Policy } from "../policy/types.ts";
import { isAutomation, mayRollBack } from "../policy/writers.ts";

export function unreadable(
  { problem }: UnreadableFile,
  { writer }: Step,
  policy: Policy,
  settings: PinSettings,
): Violation {
  return {
    rule: "unreadable",
    message: `The file held image versions, and can no longer be read: ${problem.replace(/\.$/, "")}.`,
    remedy: 'Mend the file. If it is meant to be a template, add its path to "ignore" in the policy.',
    onlyWarns: !isAutomation(policy, writer) && mayRollBack(settings.rollbackBy, writer.pusher),
  };
}
