import { CONFIG_FILE, formatConfig, type HookConfig } from "../hook/config.ts";
import { hookScript } from "../hook/script.ts";
import { HOOK_PATHS } from "../hosts/gitlab.ts";
import type { BundleFile } from "./bundle.ts";

const SETTINGS_MARK = "# A bundle puts its settings here.\n";
export const CA_FILE = "highwater-ca.pem";

/** The hook as one self-contained script, with its settings inside. */
export function scriptWithSettings(config: HookConfig): string {
  const script = hookScript();
  if (!script.includes(SETTINGS_MARK)) throw new Error("the packaged hook has no place for settings");
  return script.replace(SETTINGS_MARK, () => formatConfig(config));
}

/** The files of a Gitaly hooks folder, the settings first. */
export function hooksFolder({ ca_text, ...config }: HookConfig): BundleFile[] {
  return [
    { path: CONFIG_FILE, content: formatConfig({ ...config, ca_file: ca_text && CA_FILE }), mode: 0o600 },
    ...(ca_text ? [{ path: CA_FILE, content: `${ca_text}\n`, mode: 0o644 }] : []),
    ...HOOK_PATHS.map((path) => ({ path, content: hookScript(), mode: 0o755 })),
  ];
}
