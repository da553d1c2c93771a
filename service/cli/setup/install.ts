import { hostname } from "node:os";
import { UserError } from "../../core/errors.ts";
import { counted } from "../../core/format/text.ts";
import { POLICY_FILE } from "../../core/policy/types.ts";
import { peekToken, type Token, type TokenClaims } from "../../infra/auth/tokens.ts";
import { printLines, printWarning } from "../../infra/terminal.ts";
import { auditMinted } from "../admin/token-audit.ts";
import { caFileOf, type HookConfig, readConfig, tokenIn } from "./hook/config.ts";
import type { Layout } from "./hook/layout.ts";
import { lastHeard } from "./hook/repositories.ts";
import { isCopy, runHook, sendHistory, withTemporaryHook } from "./hook/run-hook.ts";
import { isOurHook } from "./hook/script.ts";
import { type HookOptions, hookConfig } from "./hook-settings.ts";
import { coverageOf } from "./hosts/coverage.ts";
import { findLayout, type TargetOptions } from "./hosts/index.ts";
import { installHook } from "./hosts/install.ts";
import { keptLines, keptSettings } from "./kept-settings.ts";
import { sendPushUrl } from "./push-url.ts";

interface InstallOptions extends HookOptions, TargetOptions {
  pushUrl?: string;
  adminToken?: string;
  reset?: boolean;
}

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

/** The service's refusal, if it takes the one repository of this layout for a copy of the one that the token is for. */
async function refusalAsCopy({ configFile, repositories }: Layout, config: HookConfig): Promise<string | undefined> {
  const gitDir = repositories[0]?.gitDir;
  if (config.scope || !gitDir) return undefined;
  const { failure } = await withTemporaryHook(config, configFile, (hook) => runHook(hook, gitDir, ["doctor"]));
  return failure && isCopy(failure) ? failure : undefined;
}

export async function install(path: string, options: InstallOptions): Promise<number> {
  const layout = await findLayout(path, options);
  const found = readConfig(layout.configFile) ?? {};
  // On plain git, --all may come upon the settings of a repository that was installed by name.
  const previous = options.all && !found.scope ? {} : found;
  const installed = peekToken(tokenIn(previous));
  const kept = keptSettings(previous, options);
  const configFor = (token: Token | undefined): HookConfig =>
    hookConfig(options, () => claimsFor(layout, token, options), options.all === true, kept);

  let config = configFor(installed);
  const refusal = await refusalAsCopy(layout, config);
  if (refusal) {
    // A copy gets a name of its own, if a token can be minted for one and no other was asked for.
    if (options.name || options.token || !(options.data || options.secretFile)) throw new UserError(refusal);
    config = configFor(undefined);
  }
  const token = peekToken(tokenIn(config));
  if (options.pushUrl) {
    const route = { url: config.url, proxy: config.proxy, caFile: caFileOf(config, layout.configFile) };
    await sendPushUrl(
      { ...options, ...route },
      { repository: token?.repository, host: token?.host, url: options.pushUrl },
    );
  }
  const { guarded, dropped, notes } = await installHook(layout, config);
  if (!options.token && config.token !== kept.token) await auditMinted(options, config.token ?? "");
  const name = nameIn(token);
  if (installed && !options.all && nameIn(installed) !== name) {
    printWarning(
      `It ${refusal ? "is a copy of" : "was guarded as"} "${nameIn(installed)}". Pushers, holds and floors that git lacks stay under that name.`,
    );
  }
  if (!options.all)
    printLines(guarded.flatMap(({ gitDir, report }) => [`Guarding ${gitDir} as "${name}".`, ...report]));
  else {
    const total = counted(layout.repositories.length, "repository", "repositories");
    const which =
      config.scope === "every"
        ? `All are guarded, with or without a ${POLICY_FILE}.`
        : `Those with a ${POLICY_FILE} are guarded: ${guarded.length} so far.`;
    const own = [...layout.repositories, ...(layout.selfGuarded ?? [])].filter((it) => layout.hasOwnHook(it.gitDir));
    printLines([
      `Installed for ${total} on ${layout.host} as "${name}". ${which}`,
      ...guarded.flatMap(({ gitDir, title, report }) => report.map((line) => `  ${title ?? gitDir}  ${line}`)),
      ...own.map(({ gitDir, title }) => `  ${title ?? gitDir}  keeps its own hook`),
    ]);
  }
  for (const { gitDir, title } of dropped) {
    printWarning(`${title ?? gitDir} has no ${POLICY_FILE}, and is no longer guarded. Add one, or give --every.`);
  }
  printLines([...keptLines(kept), ...notes]);
  return 0;
}

export async function sync(path: string, options: TargetOptions): Promise<number> {
  const guarded = (await coverageOf(path, options)).filter(({ layout }) => isOurHook(layout.hooks.preReceive));
  if (guarded.length === 0) throw new UserError(`${path} has no Highwater hook. Run "highwater install" first.`);
  // The service must also hear of a repository that has lost its policy file.
  for (const { layout, ...repository } of guarded.filter((it) => it.isGuarded || lastHeard(it.gitDir).wasGuarded)) {
    const report = await sendHistory(layout.hooks.preReceive, repository);
    printLines(report.map((line) => (options.all ? `${repository.title ?? repository.gitDir}  ${line}` : line)));
  }
  return 0;
}
