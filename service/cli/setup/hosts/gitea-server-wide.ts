import { readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { CONFIG_FILE, type HookConfig, shellQuote } from "../hook/config.ts";
import { exists, FileEdits } from "../hook/file-edits.ts";
import { repositoriesUnder } from "../hook/repositories.ts";
import { HOOK_NAMES, hookScript, isOurHook, writeConfig } from "../hook/script.ts";
import { editGitConfig } from "./git.ts";
import { type GiteaServer, settingIn, textOf } from "./gitea-home.ts";

const RELAY_MARK = "# Hands over to Highwater's server-wide hook.";
const TEMPLATE_KEY = "init.templateDir";
/** Relative to HOME, so that it works inside a container even if the install ran on its volume from outside. */
const OUR_TEMPLATE = "~/highwater/template";

/** Holds the only copy of the hook and the token. Repositories get a relay: a small script that runs this copy. */
export function serverWideFolder(home: string): string {
  return join(home, "highwater");
}

/** A repository's own hook and its relay have the same name, so it never has both. */
export function entryIn(hooks: string, name: string): string {
  return join(hooks, `${name}.d`, "highwater");
}

/** A script, not a symlink: the server would skip a dangling symlink and accept the push. */
function relay(home: string, name: string, isCentral: boolean): string {
  const stepAside = ["# The repository's own goes for both.", `[ -x ${entryIn("hooks", name)} ] && exit 0`];
  return [
    "#!/bin/sh",
    RELAY_MARK,
    ...(isCentral ? stepAside : []),
    `[ -x "$HOME/highwater/${name}" ] && exec "$HOME/highwater/${name}"`,
    `exec ${shellQuote(join(serverWideFolder(home), name))}`,
    "",
  ].join("\n");
}

export function writeRelays(edits: FileEdits, hooks: string, home: string, isCentral = false): void {
  for (const name of HOOK_NAMES) {
    const entry = entryIn(hooks, name);
    if (isOurHook(entry)) continue;
    edits.folder(dirname(entry));
    edits.write(entry, relay(home, name, isCentral), 0o755);
  }
}

export function removeIfEmpty(folder: string): void {
  if (exists(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
}

function removeRelays(hooks: string): void {
  for (const entry of HOOK_NAMES.map((name) => entryIn(hooks, name))) {
    if (!textOf(entry).includes(RELAY_MARK)) continue;
    rmSync(entry);
    removeIfEmpty(dirname(entry));
  }
}

function templateHooks(home: string, template: string): string {
  return resolve(home, template.replace(/^~\//, ""), "hooks");
}

/** Uses a git template, because setting core.hooksPath would displace the hooks that enforce branch protection. */
export async function installServerWide(
  edits: FileEdits,
  { root, central }: GiteaServer,
  home: string,
  config: HookConfig,
): Promise<string[]> {
  const folder = serverWideFolder(home);
  edits.folder(folder);
  writeConfig(edits, join(folder, CONFIG_FILE), config, folder);
  for (const name of HOOK_NAMES) edits.write(join(folder, name), hookScript(), 0o755);
  if (central) {
    writeRelays(edits, central, home, true);
    return [];
  }
  const gitconfig = join(home, ".gitconfig");
  const template = await settingIn(gitconfig, TEMPLATE_KEY);
  writeRelays(edits, templateHooks(home, template || OUR_TEMPLATE), home);
  if (!template) await editGitConfig(edits, gitconfig, [TEMPLATE_KEY, OUR_TEMPLATE]);
  // List the repositories again, to include any created while the history was being sent.
  for (const { gitDir } of repositoriesUnder(root)) writeRelays(edits, join(gitDir, "hooks"), home);
  return [
    `New repositories and forks get the hook through ${TEMPLATE_KEY} in ${gitconfig}. Run this again if you change that setting, or adopt or restore a repository from disk.`,
  ];
}

/** Removes the hook itself last, so that no push runs a relay to a missing file. */
export async function uninstallServerWide({ root }: GiteaServer, home: string): Promise<string[]> {
  const gitconfig = join(home, ".gitconfig");
  const template = await settingIn(gitconfig, TEMPLATE_KEY);
  if (template === OUR_TEMPLATE) await editGitConfig(new FileEdits(), gitconfig, ["--unset", TEMPLATE_KEY]);
  else if (template) removeRelays(templateHooks(home, template));
  removeRelays(join(home, "hooks"));
  const notes: string[] = [];
  for (const { gitDir } of repositoriesUnder(root)) {
    // Wikis are made from the template too.
    for (const folder of [gitDir, gitDir.replace(/\.git$/, ".wiki.git")]) removeRelays(join(folder, "hooks"));
    if (isOurHook(entryIn(join(gitDir, "hooks"), "pre-receive"))) notes.push(`${gitDir} keeps its own hook.`);
  }
  rmSync(serverWideFolder(home), { recursive: true, force: true });
  return notes;
}
