import { lstatSync, readdirSync, readlinkSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UserError } from "../../../core/errors.ts";
import { shellQuote } from "../hook/config.ts";
import { exists, type FileEdits } from "../hook/file-edits.ts";
import { HOOK_NAMES, isOurHook } from "../hook/script.ts";
import { keepExistingHook, uninstallFromRepository } from "./git.ts";
import { textOf } from "./gitea-home.ts";
import { removeIfEmpty } from "./gitea-server-wide.ts";

const RELAY_MARK = "# Hands over to Highwater:";
/** The name that gitolite's repo-specific-hooks would give the last of a repository's hooks. */
const HOOK_DRIVER_SUFFIX = ".h99-highwater";

export interface Gitolite {
  /** The hosting user's .gitolite folder. */
  base: string;
  localCode: string | undefined;
}

export function linkTarget(path: string): string | undefined {
  return exists(path) && lstatSync(path).isSymbolicLink() ? readlinkSync(path) : undefined;
}

const commonHook = ({ base }: Gitolite, name: string): string => join(base, "hooks/common", name);
const keptCommonHook = ({ base }: Gitolite, name: string): string => join(base, "hooks/common.kept", name);
const repoSpecificHook = (localCode: string): string => join(localCode, "hooks/repo-specific/highwater");

export const isRelay = (path: string): boolean => textOf(path).includes(RELAY_MARK);
const isCommon = (path: string): boolean => /\/hooks\/common\/[^/]+$/.test(linkTarget(path) ?? "");

/** Whether gitolite's repo-specific-hooks manages this hook. Gitolite relinks it at every change of gitolite.conf. */
export const usesHookDriver = (path: string): boolean => basename(linkTarget(path) ?? "") === "multi-hook-driver";

export function hookDriverRelays(hook: string): string[] {
  const beside = exists(dirname(hook)) ? readdirSync(dirname(hook)).map((name) => join(dirname(hook), name)) : [];
  return beside.filter((path) => path.startsWith(`${hook}.`) && isRelay(path));
}

/** The common hook that "gitolite setup" would link into every repository. */
export function commonHookInForce(gitolite: Gitolite, name: string): string | undefined {
  const local = gitolite.localCode ? [join(gitolite.localCode, "hooks/common", name)] : [];
  return [commonHook(gitolite, name), ...local].find(exists);
}

/**
 * The script that runs Highwater's hook. It is the same everywhere, so a push is judged once whichever copy gitolite
 * links.
 */
function relay({ base, localCode }: Gitolite): string {
  const local = localCode ? ` ${shellQuote(join(localCode, "hooks/common"))}` : "";
  return `#!/bin/sh
${RELAY_MARK} to the repository's own hook, or else to the server-wide one.
base=${shellQuote(base)} name=\${0##*/} input=$(cat)
# The hook that this one replaced goes first. Under repo-specific-hooks, the name has a suffix and it replaced none.
for folder in hooks.kept "$base/hooks/common.kept"${local}; do
	[ -x "$folder/$name" ] || continue
	printf '%s\\n' "$input" | "$folder/$name" || [ "$name" = post-receive ] || exit 1
	break
done
for folder in highwater "$base/highwater"; do
	[ -d "$folder" ] || continue
	printf '%s\\n' "$input" | "$folder/\${name%%.*}"
	exit
done
`;
}

/** Gitolite links these into every repository that it creates or forks. */
export function writeCommonRelays(edits: FileEdits, gitolite: Gitolite): void {
  for (const name of HOOK_NAMES) {
    const [hook, kept] = [commonHook(gitolite, name), keptCommonHook(gitolite, name)];
    if (exists(hook) && !isRelay(hook)) {
      if (exists(kept)) throw new UserError(`Both ${hook} and ${kept} are hooks of yours. Remove one of them.`);
      edits.folder(dirname(kept));
      edits.move(hook, kept);
    }
    edits.write(hook, relay(gitolite), 0o755);
  }
}

export function removeCommonRelays(gitolite: Gitolite): void {
  for (const name of HOOK_NAMES) {
    const [hook, kept] = [commonHook(gitolite, name), keptCommonHook(gitolite, name)];
    if (!isRelay(hook)) continue;
    if (exists(kept)) renameSync(kept, hook);
    else rmSync(hook);
    removeIfEmpty(dirname(kept));
  }
}

export function writeRepoSpecificRelay(edits: FileEdits, gitolite: Gitolite): void {
  const path = gitolite.localCode && repoSpecificHook(gitolite.localCode);
  if (path && exists(dirname(path))) edits.write(path, relay(gitolite), 0o755);
}

export function removeRepoSpecificRelay({ localCode }: Gitolite): void {
  if (localCode && isRelay(repoSpecificHook(localCode))) rmSync(repoSpecificHook(localCode));
}

export function optionFor(name: string): string {
  return `option hook.${name}.highwater = highwater`;
}

/** Makes a repository's hooks run the relay. Returns notes on what the administrator still has to do. */
export function connect(edits: FileEdits, gitolite: Gitolite, gitDir: string): string[] {
  const notes: string[] = [];
  edits.folder(join(gitDir, "hooks"));
  for (const name of HOOK_NAMES) {
    const [hook, common] = [join(gitDir, "hooks", name), commonHook(gitolite, name)];
    if (usesHookDriver(hook)) {
      if (hookDriverRelays(hook).some(linkTarget)) continue;
      edits.write(hook + HOOK_DRIVER_SUFFIX, relay(gitolite), 0o755);
      notes.push(`Add "${optionFor(name)}" for ${gitDir} to gitolite.conf, or its next change removes the hook.`);
    } else if (isCommon(hook) && !isRelay(common)) {
      notes.push(`${hook} is a common hook and stays. The service hears what landed at the next push.`);
    } else if (!isOurHook(hook) && linkTarget(hook) !== common) {
      if (exists(hook) && !isRelay(hook) && !isCommon(hook)) keepExistingHook(edits, gitDir, name);
      // Move a symlink aside instead of overwriting it, so that an undo restores it as a symlink.
      else if (isCommon(hook)) edits.move(hook, `${hook}~highwater`);
      edits.write(hook, relay(gitolite), 0o755);
    }
  }
  return notes;
}

/** Undoes `connect`. Call it after the common relays are removed. */
export async function disconnect(gitolite: Gitolite, gitDir: string): Promise<string[]> {
  const notes: string[] = [];
  const hooks = HOOK_NAMES.map((name) => ({ name, hook: join(gitDir, "hooks", name) }));
  const ours = hooks.filter(({ name, hook }) => isRelay(hook) || linkTarget(hook) === commonHook(gitolite, name));
  for (const { name, hook } of hooks) {
    if (hookDriverRelays(hook).some(linkTarget))
      notes.push(`Remove "${optionFor(name)}" for ${gitDir} from gitolite.conf.`);
    for (const path of [...hookDriverRelays(hook), `${hook}~highwater`]) rmSync(path, { force: true });
  }
  for (const { hook } of ours) rmSync(hook);
  if (ours.length > 0) await uninstallFromRepository(gitDir);
  for (const { name, hook } of ours) {
    const common = commonHookInForce(gitolite, name);
    if (common && !exists(hook)) symlinkSync(common, hook);
  }
  return notes;
}
