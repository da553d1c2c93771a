import { isIgnored, settingsFor } from "../policy/settings.ts";
import { isAutomation, mayRollBack } from "../policy/writers.ts";
import { defineRule } from "./rule.ts";

export const unreadableRule = defineRule({
  id: "unreadable",
  summary: "broke a file that held versions",
  binds: "everyone",
  passedBy: ["declaration"],
  checkCommit({ entry: { step, events }, policy }) {
    const files = step.unreadable?.filter(({ file }) => !isIgnored(policy, file)) ?? [];
    return files.flatMap(({ file, problem }) => {
      // The file's pins count as deleted, and each has its own settings.
      const lost = events.filter(({ pin }) => pin.file === file);
      return (lost.length > 0 ? lost : [undefined]).map((event) => {
        const settings = settingsFor(policy, file, event?.pin.image ?? "");
        return {
          file,
          line: Number(/^line (\d+):/.exec(problem)?.[1] ?? 1),
          event,
          settings,
          message: `The file held image versions, and can no longer be read: ${problem.replace(/\.$/, "")}.`,
          remedy: 'Mend the file. If it is meant to be a template, add its path to "ignore" in the policy.',
          onlyWarns: !isAutomation(policy, step.writer) && mayRollBack(settings.rollbackBy, step.writer.pusher),
        };
      });
    });
  },
});
