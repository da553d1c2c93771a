import { mkdtempSync, rmSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pino } from "pino";
import { codeOf, messageOf, UserError } from "../../core/errors.ts";
import { readSecret } from "../../infra/auth/secret.ts";
import { mintToken } from "../../infra/auth/tokens.ts";
import { startService } from "../../server/service.ts";
import { findLayout } from "../setup/hosts/index.ts";
import { installHook } from "../setup/hosts/install.ts";

const MAX_REQUEST_BYTES = 64 * 1024 * 1024;
/** Far above the default, so that a busy machine does not change the demo's results. */
const DEADLINE_MS = 30_000;
export const STUCK_AFTER_MS = 2000;
const USER_SETTINGS = /^(GIT_(?!EXEC_PATH$)|HIGHWATER_(?!DEBUG$)|REMOTE_USER$)/;

/** A running service, and a temporary folder for repositories. */
export interface DemoEnvironment {
  folder: string;
  url: string;
  guard(gitDir: string, name: string): Promise<void>;
  /** Returns a link that signs in to the web page as a viewer. */
  signInLink(): string;
}

/** The service and the folder exist only while `use` runs. Permanently changes this process's environment variables. */
export async function withDemoEnvironment(use: (environment: DemoEnvironment) => Promise<void>): Promise<void> {
  const folder = makeFolder();
  const remove = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  // A crash skips the finally blocks.
  process.once("exit", remove);
  try {
    dropUserSettings(folder);
    const data = join(folder, "data");
    const options = {
      data,
      listen: "127.0.0.1:0",
      maxRequestSize: MAX_REQUEST_BYTES,
      stuckAfter: STUCK_AFTER_MS,
      signInByLink: true,
    };
    const service = await startService(options, pino({ level: "silent" }));
    const guard = async (gitDir: string, repository: string): Promise<void> => {
      const token = mintToken(readSecret({ data }), { role: "hook", repository });
      await installHook(await findLayout(gitDir, { host: "git" }), {
        url: service.url,
        token,
        deadline_ms: String(DEADLINE_MS),
      });
    };
    const signInLink = (): string =>
      `${service.url}/sign-in?token=${mintToken(readSecret({ data }), { role: "viewer" })}`;
    try {
      await use({ folder, url: service.url, guard, signInLink });
    } finally {
      await service.stop();
    }
  } finally {
    remove();
    process.off("exit", remove);
  }
}

function makeFolder(): string {
  try {
    return mkdtempSync(resolve(tmpdir(), "highwater-demo-"));
  } catch (error) {
    const cause = codeOf(error) ?? messageOf(error);
    throw new UserError(`Cannot make a folder in ${tmpdir()} (${cause}). Set TMPDIR to one that you can write.`);
  }
}

/** The service, the hook and the writers all inherit this environment. */
function dropUserSettings(folder: string): void {
  for (const name of Object.keys(process.env)) if (USER_SETTINGS.test(name)) delete process.env[name];
  Object.assign(process.env, {
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_ATTR_NOSYSTEM: "1",
    // Git finds the user's ignore and attributes files there without any config.
    XDG_CONFIG_HOME: folder,
  });
}
