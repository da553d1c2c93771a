import type { HookConfig } from "./hook/config.ts";
import { DEFAULT_SETTINGS, givenSettings, type HookOptions } from "./hook-settings.ts";

type Settings = Partial<HookConfig>;

/** Each setting that an install keeps, as the flag that would give it. */
const AS_FLAG = {
  url: (url: string) => `--url ${url}`,
  on_error: (action: string) => `--on-error ${action}`,
  break_glass: (patterns: string) => patterns.replace(/\S+/g, (it) => `--break-glass '${globOf(it)}'`),
  deadline_ms: (ms: string) => `--deadline ${Number(ms) / 1000}s`,
  ca_file: (file: string) => `--ca-file ${file}`,
  proxy: (url: string) => `--proxy ${url.replace(/[^/]*@/, "***@")}`,
  scope: () => "--every",
  token_file: (file: string) => `the token in ${file}`,
  token: () => "the token",
};

type Key = keyof typeof AS_FLAG;

/** Without these, the hook could not reach the service, so `--reset` leaves them. */
const CONNECTION: Key[] = ["url", "token", "token_file"];

function globOf(pattern: string): string {
  return pattern.replaceAll("[[:space:]]", " ").replaceAll("[[]", "[");
}

/** The installed settings that are not given anew, and are not the defaults. */
export function keptSettings(installed: Settings, options: HookOptions & { reset?: boolean }): Settings {
  const given = new Set(Object.keys(givenSettings(options)));
  if (options.token || options.data || options.secretFile || options.name) given.add("token").add("token_file");
  const defaults: Settings = DEFAULT_SETTINGS;
  const keys = options.reset ? CONNECTION : (Object.keys(AS_FLAG) as Key[]);
  const kept = keys.filter((key) => !given.has(key) && installed[key] && installed[key] !== defaults[key]);
  return Object.fromEntries(kept.map((key) => [key, installed[key]]));
}

export function keptLines(kept: Settings): string[] {
  const flags = Object.entries(kept).map(([key, value]) => AS_FLAG[key as Key](value));
  return flags.length > 0 ? [`Kept from the last install: ${flags.join(", ")}.`] : [];
}
