import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { codeOf, messageOf, UserError } from "../errors.ts";
import { askGit, git } from "../git/run.ts";
import { packageFile } from "../package.ts";
import { CONFIG_FILE, formatConfig, type HookConfig } from "./config.ts";
import { exists, FileEdits } from "./file-edits.ts";
import { sendHistory } from "./run-hook.ts";

const HOOK_NAMES = ["pre-receive", "post-receive"];
/** Beside `hooks`, so that a kept hook has its old name, and its old way to the repository. */
const KEPT_FOLDER = "hooks.kept";

export function hookScript(): string {
  return readFileSync(packageFile("hooks/pre-receive"), "utf8");
}

export function isOurHook(path: string): boolean {
  try {
    return readFileSync(path, "latin1").slice(0, 200).includes("# Highwater's hook.");
  } catch {
    return false;
  }
}

/** Sends the history first, so that a wrong URL or token changes nothing. Gives the service's report. */
export async function installInBare(gitDir: string, config: HookConfig): Promise<string[]> {
  await checkHooksPath(gitDir);
  await trySettings(gitDir, config);
  const hooks = join(gitDir, "hooks");
  const edits = new FileEdits();
  try {
    edits.folder(hooks);
    // Where several users push to one repository, each of them runs the hook.
    const configMode = statSync(gitDir).mode & 0o020 ? 0o640 : 0o600;
    edits.write(join(hooks, CONFIG_FILE), formatConfig({ ...config, kept_hooks: `../${KEPT_FOLDER}` }), configMode);
    for (const name of HOOK_NAMES) {
      if (exists(join(hooks, name)) && !isOurHook(join(hooks, name))) keep(edits, gitDir, name);
      edits.write(join(hooks, name), hookScript(), 0o755);
    }
    const report = await sendHistory(join(hooks, "pre-receive"), gitDir);
    await git(gitDir, ["config", "receive.advertisePushOptions", "true"]);
    return report;
  } catch (error) {
    edits.undo();
    if (error instanceof UserError) throw error;
    throw new UserError(
      `Cannot write to ${hooks} (${codeOf(error) ?? messageOf(error)}). Run as the repository's owner.`,
    );
  }
}

/** With core.hooksPath, git would never run the hook, and the repository would only seem guarded. */
async function checkHooksPath(gitDir: string): Promise<void> {
  const configured = await askGit(gitDir, ["config", "--type=path", "core.hooksPath"]);
  if (configured === undefined) return;
  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path);
  const hooks = join(gitDir, "hooks");
  if (real(resolve(gitDir, configured)) === real(hooks)) return;
  throw new UserError(
    `core.hooksPath is "${configured}", so git would not run a hook in ${hooks}. Set it to that folder for this repository, and put the hooks that you still need there.`,
  );
}

async function trySettings(gitDir: string, config: HookConfig): Promise<void> {
  const trial = mkdtempSync(join(tmpdir(), "highwater-install-"));
  try {
    writeFileSync(join(trial, CONFIG_FILE), formatConfig(config), { mode: 0o600 });
    writeFileSync(join(trial, "pre-receive"), hookScript());
    await sendHistory(join(trial, "pre-receive"), gitDir);
  } finally {
    rmSync(trial, { recursive: true, force: true });
  }
}

function keep(edits: FileEdits, gitDir: string, name: string): void {
  const [hooks, kept] = [join(gitDir, "hooks"), join(gitDir, KEPT_FOLDER)];
  if (exists(join(kept, name))) {
    throw new UserError(`Both ${join(hooks, name)} and ${join(kept, name)} are hooks of yours. Remove one of them.`);
  }
  edits.folder(kept);
  edits.move(join(hooks, name), join(kept, name));
  // It may look for files beside itself, such as a pre-receive.d folder.
  for (const neighbour of readdirSync(hooks)) {
    const isSkipped = HOOK_NAMES.includes(neighbour) || neighbour === CONFIG_FILE || neighbour.endsWith(".sample");
    if (!isSkipped && !exists(join(kept, neighbour))) edits.link(`../hooks/${neighbour}`, join(kept, neighbour));
  }
}
