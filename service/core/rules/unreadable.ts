import { groupBy } from "../group-by.ts";
import { kindOf } from "../pins/kind.ts";
import { isIgnored, settingsFor } from "../policy/settings.ts";
import { isAutomation, mayRollBack } from "../policy/writers.ts";
import { defineRule, type FileViolation } from "./rule.ts";

export const unreadableRule = defineRule({
  id: "unreadable",
  summary: "broke a file that held versions",
  binds: "everyone",
  passedBy: ["declaration"],
  checkCommit({ entry: { step, events }, policy }) {
    if (!step.unreadable) return [];
    const files = step.unreadable.filter(({ file }) => !isIgnored(policy, file));
    const byFile = groupBy(events, ({ pin }) => pin.file);
    return files.flatMap(({ file, problem, kind, isOverlay }): FileViolation[] => {
      if (isOverlay) {
        const message = `What this overlay deploys was not checked: ${problem}.`;
        return [{ file, message, remedy: 'Run "kustomize build" on its folder.', onlyWarns: true }];
      }
      // The file's pins each have its own settings.
      return (byFile.get(file) ?? [undefined]).map((event) => {
        const settings = settingsFor(policy, file, event?.pin.image ?? "");
        return {
          file,
          line: Number(/^line (\d+):/.exec(problem)?.[1] ?? 1),
          event,
          settings,
          kind: event ? kindOf(event.pin) : (kind ?? "image"),
          message: `The file held versions, and can no longer be read: ${problem.replace(/\.$/, "")}.`,
          remedy: 'Mend the file. If it is meant to be a template, add its path to "ignore" in the policy.',
          onlyWarns: !isAutomation(policy, step.writer) && mayRollBack(settings.rollbackBy, step.writer.pusher),
        };
      });
    });
  },
});
