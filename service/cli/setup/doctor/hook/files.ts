import { accessSync, constants, existsSync, statSync } from "node:fs";
import { askGit } from "../../../../infra/git/run.ts";
import { readConfig } from "../../hook/config.ts";
import { isOurHook } from "../../hook/script.ts";
import { type DoctorCheck, type DoctorResult, fail, ok, okUnless, REINSTALL, warn } from "../check.ts";

/**
 * Whether git has this access. Root always has, so as root this checks for the repository's owner, whom git runs as.
 */
function gitCanAccess(access: number, path: string, gitDir: string): boolean {
  try {
    accessSync(path, access);
  } catch {
    return false;
  }
  const [file, owner] = [statSync(path), statSync(gitDir)];
  if (process.getuid?.() !== 0 || owner.uid === 0) return true;
  const shift = file.uid === owner.uid ? 6 : file.gid === owner.gid ? 3 : 0;
  return ((file.mode >> shift) & access) === access;
}

function hookProblems(path: string, gitDir: string): DoctorResult[] {
  if (!existsSync(path)) return fail(`There is no ${path}.`, 'Run "highwater install".');
  if (!gitCanAccess(constants.R_OK | constants.X_OK, path, gitDir)) {
    return fail(`${path} is not executable, so git passes it over.`, `Run "chmod 755 ${path}".`);
  }
  return isOurHook(path) ? [] : fail(`${path} is not Highwater's hook.`, 'Run "highwater install", which keeps it.');
}

export const hook: DoctorCheck = {
  name: "hook",
  async run({ gitDir, layout }): Promise<DoctorResult[]> {
    const obstacle = await layout.obstacle(gitDir);
    const problems = Object.values(layout.hooks).flatMap((path) => hookProblems(path, gitDir));
    return okUnless([...problems, ...(obstacle ? fail(obstacle) : [])], `${layout.hooks.preReceive} will run.`);
  },
};

export const pushOptions: DoctorCheck = {
  name: "push-options",
  async run({ gitDir, layout: { host } }): Promise<DoctorResult[]> {
    if (host !== "git" && host !== "gitolite") return ok(`Left to ${host}, which turns them on by default.`);
    if ((await askGit(gitDir, ["config", "--type=bool", "receive.advertisePushOptions"])) === "true") return ok("On.");
    return warn(
      'Off, so "git push -o rollback=<reason>" fails.',
      `Run "git --git-dir ${gitDir} config receive.advertisePushOptions true".`,
    );
  },
};

export const config: DoctorCheck = {
  name: "config",
  run({ gitDir, layout: { configFile } }): DoctorResult[] {
    if (!existsSync(configFile)) return fail(`There is no ${configFile}.`, 'Run "highwater install".');
    if (!gitCanAccess(constants.R_OK, configFile, gitDir)) {
      return fail(`${configFile} cannot be read.`, "Give it to the user that git runs as, and run this as that user.");
    }
    const { url, token } = readConfig(configFile) ?? {};
    if (!url || !token) return fail(`${configFile} has no ${url ? "token" : "url"}.`, REINSTALL);
    if (statSync(configFile).mode & 0o006) {
      return fail(
        `${configFile} holds the token, and is open to every user.`,
        `Run "chmod o-rw ${configFile}", and replace the token if others use this machine.`,
      );
    }
    return ok(`${configFile} is private.`);
  },
};
