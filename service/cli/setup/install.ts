import { hostname } from "node:os";
import { UserError } from "../../core/errors.ts";
import { counted } from "../../core/format/text.ts";
import { POLICY_FILE } from "../../core/policy/types.ts";
import { peekToken, type Token, type TokenClaims } from "../../infra/auth/tokens.ts";
import { printLines, printWarning } from "../../infra/terminal.ts";
import { readConfig } from "./hook/config.ts";
import { exists } from "./hook/file-edits.ts";
import type { Layout } from "./hook/layout.ts";
import { sendHistory } from "./hook/run-hook.ts";
import { isOurHook } from "./hook/script.ts";
import { type HookOptions, hookConfig } from "./hook-settings.ts";
import { coverageOf } from "./hosts/coverage.ts";
import { findLayout, type TargetOptions } from "./hosts/index.ts";
import { installHook, uninstallHook } from "./hosts/install.ts";
import { type PushUrlOptions, sendPushUrl } from "./push-url.ts";

/** Floors are stored under the token's name, so a reinstall keeps the existing name. */
function claimsFor(
  layout: Layout,
  installed: Token | undefined,
  { name, all }: HookOptions & TargetOptions,
): TokenClaims {
  if (all) return { role: "hook", host: name ?? installed?.host ?? hostname() };
  if (!name && installed) return { role: "hook", repository: installed.repository, host: installed.host };
  return {
    role: "hook",
    repository: name ?? `${hostname()}${layout.repositories[0]?.gitDir.replace(/\/?\.git$/, "")}`,
  };
}

function nameIn(token: Token | undefined): string | undefined {
  return token?.repository ?? token?.host;
}

export async function install(
  path: string,
  options: HookOptions & TargetOptions & PushUrlOptions & { pushUrl?: string },
): Promise<number> {
  const layout = await findLayout(path, options);
  const installed = peekToken(readConfig(layout.configFile)?.token ?? "");
  const config = hookConfig(options, () => claimsFor(layout, installed, options), options.all === true);
  if (options.pushUrl) {
    const { repository, host } = peekToken(config.token) ?? {};
    await sendPushUrl({ ...options, url: config.url }, { repository, host, url: options.pushUrl });
  }
  const { guarded, notes } = await installHook(layout, config);
  const name = nameIn(peekToken(config.token));
  if (installed && !options.all && nameIn(installed) !== name) {
    printWarning(
      `It was guarded as "${nameIn(installed)}". Pushers, holds and floors that git lacks stay under that name.`,
    );
  }
  if (!options.all)
    printLines(guarded.flatMap(({ gitDir, report }) => [`Guarding ${gitDir} as "${name}".`, ...report]));
  else {
    const total = counted(layout.repositories.length, "repository", "repositories");
    printLines([
      `Installed for ${total} on ${layout.host} as "${name}". Those with a ${POLICY_FILE} are guarded: ${guarded.length} so far.`,
      ...guarded.flatMap(({ gitDir, title, report }) => report.map((line) => `  ${title ?? gitDir}  ${line}`)),
    ]);
  }
  printLines(notes);
  return 0;
}

export async function uninstall(path: string, options: TargetOptions): Promise<number> {
  const layout = await findLayout(path, options);
  const isInstalled = isOurHook(layout.hooks.preReceive) || exists(layout.configFile);
  if (!isInstalled && !options.all) {
    printLines([`${path} has no Highwater hook of its own. Nothing was changed.`]);
    return 0;
  }
  const notes = await uninstallHook(layout);
  printLines([`Removed the hook from ${path}. The service keeps its floors.`, ...notes]);
  return 0;
}

export async function sync(path: string, options: TargetOptions): Promise<number> {
  const guarded = (await coverageOf(path, options)).filter(({ layout }) => isOurHook(layout.hooks.preReceive));
  if (guarded.length === 0) throw new UserError(`${path} has no Highwater hook. Run "highwater install" first.`);
  for (const { layout, ...repository } of guarded.filter(({ isGuarded }) => isGuarded)) {
    const report = await sendHistory(layout.hooks.preReceive, repository);
    printLines(report.map((line) => (options.all ? `${repository.title ?? repository.gitDir}  ${line}` : line)));
  }
  return 0;
}
