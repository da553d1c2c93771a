import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";

export const CONFIG_FILE = "highwater.conf";

/** The hook's settings, under the names that it reads. Installed files must stay readable: add keys, rename none. */
export interface HookConfig {
  url: string;
  token: string;
  on_error?: "accept" | "refuse";
  /** Shell patterns, separated by spaces. */
  break_glass?: string;
  deadline_ms?: string;
  /** A file on the host that holds the token. */
  token_file?: string;
  /** Absolute, or relative to the folder of the settings file. */
  ca_file?: string;
  /** The certificates themselves, for a script that has no files beside it. */
  ca_text?: string;
  /** Set if `sync` runs in a clone, and so must be given the repository's id on the host. Shows that id's format. */
  sync_id?: string;
  proxy?: string;
  /** The folder that pre-existing hooks were moved to, relative to the hook's folder. */
  kept_hooks?: string;
  /** For `uninstall`: what receive.advertisePushOptions was. */
  push_options_before?: string;
  /** Set for a whole server. `opt-in` guards only the repositories that have a policy file. */
  scope?: "opt-in" | "every";
}

export function shellQuote(value: string): string {
  return `'${value.replaceAll("'", "'\\''")}'`;
}

export function formatConfig(config: Partial<HookConfig>): string {
  const lines = Object.entries(config).flatMap(([key, value]) => (value ? [`${key}=${shellQuote(value)}`] : []));
  return ["# Settings of Highwater's hook, read by sh. The token is a secret.", ...lines, ""].join("\n");
}

/** Reads what `formatConfig` writes, and the plain assignments that people add. */
export function parseConfig(text: string): Partial<HookConfig> {
  const assignments = text.matchAll(/^[ \t]*([a-z_]+)=((?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])*)/gm);
  const unquote = (word: string): string =>
    word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, (_, single, double, escaped) => single ?? double ?? escaped);
  return Object.fromEntries(Array.from(assignments, ([, key, word = ""]) => [key, unquote(word)]));
}

/** The CA file's path from anywhere, for settings that belong in `configFile`. */
export function caFileOf({ ca_file }: Partial<HookConfig>, configFile: string): string | undefined {
  return ca_file && resolve(dirname(configFile), ca_file);
}

export function readConfig(path: string): Partial<HookConfig> | undefined {
  try {
    return parseConfig(readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}

/** The token that a hook with these settings sends. */
export function tokenIn({ token = "", token_file }: Partial<HookConfig>): string {
  try {
    return token_file ? readFileSync(token_file, "utf8").trim() : token;
  } catch {
    return token;
  }
}
