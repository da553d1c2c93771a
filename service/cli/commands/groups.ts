import type { Command } from "commander";

/** The commands as `--help` lists them. */
const GROUPS: Record<string, string[]> = {
  "Try it on a repository:": ["demo", "replay", "pins", "explain", "compare"],
  "Write a policy, and check a change:": ["init", "validate", "check"],
  "Guard repositories:": ["serve", "install", "doctor", "sync", "uninstall", "bundle", "github-app-link", "push-url"],
  "See what happened:": ["status", "log"],
  "Act in an incident:": ["lock", "unlock", "hold", "unhold", "allow"],
  "Look after the service:": ["token", "name-key", "forget", "notify-key", "backup", "move-database", "adopt-secret"],
};

export function groupByTask(program: Command): void {
  const order = Object.values(GROUPS).flat();
  for (const command of program.commands) {
    const heading = Object.keys(GROUPS).find((it) => GROUPS[it]?.includes(command.name()));
    if (heading) command.helpGroup(heading);
  }
  // Commander lists groups and commands in the order of this array.
  (program.commands as Command[]).sort((a, b) => order.indexOf(a.name()) - order.indexOf(b.name()));
  program.commandsGroup("Get help:").helpCommand("help [command]", "show a command's arguments and options");
}
