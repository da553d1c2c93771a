import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { z } from "zod";
import { realPath } from "./repositories.ts";

const USUAL_FILES = ["/var/opt/gitlab/gitaly/config.toml", "/etc/gitaly/config.toml", "/home/git/gitaly/config.toml"];

const settings = z.object({
  storage: z.array(z.object({ path: z.string() })),
  hooks: z.object({ custom_hooks_dir: z.string().optional() }).optional(),
});

export interface GitalyConfig {
  file: string;
  hooksDir: string | undefined;
}

/** The settings of the Gitaly that serves this storage. */
export function findGitalyConfig(storage: string): GitalyConfig | undefined {
  const beside = ["../..", ".."].map((up) => join(storage, up, "gitaly/config.toml"));
  for (const file of [process.env.GITALY_CONFIG_FILE, ...beside, ...USUAL_FILES]) {
    const config = file ? readSettings(file) : undefined;
    if (!file || !config?.storage.some(({ path }) => realPath(path) === storage)) continue;
    const folder = config.hooks?.custom_hooks_dir;
    return { file, hooksDir: folder ? realPath(folder) : undefined };
  }
  return undefined;
}

function readSettings(file: string): z.infer<typeof settings> | undefined {
  try {
    return settings.parse(parse(readFileSync(file, "utf8")));
  } catch {
    return undefined;
  }
}
