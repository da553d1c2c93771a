import { readFileSync, statSync } from "node:fs";
import { packageFile } from "../../../infra/process.ts";
import { formatConfig, type HookConfig } from "./config.ts";
import type { FileEdits } from "./file-edits.ts";

export const HOOK_NAMES = ["pre-receive", "post-receive"];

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

/**
 * Only the owner can read the token. If `folder` is group-writable the group can too, since its members run the hook.
 */
export function writeConfig(edits: FileEdits, path: string, config: HookConfig, folder: string): void {
  edits.write(path, formatConfig(config), statSync(folder).mode & 0o020 ? 0o640 : 0o600);
}
