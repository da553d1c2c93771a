import { printLines, printWarning } from "../../infra/terminal.ts";
import { readConfig } from "./hook/config.ts";
import { exists } from "./hook/file-edits.ts";
import { isCopy, runHook, withTemporaryHook } from "./hook/run-hook.ts";
import { isOurHook } from "./hook/script.ts";
import { type Covered, coverageOf } from "./hosts/coverage.ts";
import { findLayout, type TargetOptions } from "./hosts/index.ts";
import { uninstallHook } from "./hosts/install.ts";

const TAKEN_OVER = [
  "The server-wide hook guards it from now on, under another name. Locks and what else git lacks stay with the old one.",
  'Run "highwater sync". If "highwater status" then marks the old name as unguarded, "highwater forget" it.',
];

async function guardedAt(path: string, options: TargetOptions): Promise<Covered[]> {
  const covered = await coverageOf(path, options);
  return covered.filter(({ layout, isGuarded }) => isGuarded && isOurHook(layout.hooks.preReceive));
}

export async function uninstall(path: string, options: TargetOptions): Promise<number> {
  const layout = await findLayout(path, options);
  const isInstalled = isOurHook(layout.hooks.preReceive) || exists(layout.configFile);
  if (!isInstalled && !options.all) {
    printLines([`${path} has no Highwater hook of its own. Nothing was changed.`]);
    return 0;
  }
  const before = (await guardedAt(path, options)).map((it) => ({ ...it, config: readConfig(it.layout.configFile) }));
  const notes = await uninstallHook(layout);
  printLines([`Removed the hook from ${path}. The service keeps its floors.`, ...notes]);

  const after = new Map((await guardedAt(path, options)).map(({ gitDir, layout }) => [gitDir, layout.configFile]));
  for (const { gitDir, config, layout } of before) {
    if (!config || after.get(gitDir) === layout.configFile) continue;
    if (after.has(gitDir)) printLines(TAKEN_OVER);
    const tell = (hook: string): ReturnType<typeof runHook> => runHook(hook, gitDir, ["uninstall"]);
    const { failure } = await withTemporaryHook(config, layout.configFile, tell);
    if (!failure || isCopy(failure)) continue;
    printWarning(`The service was not told, so it still shows ${path} as guarded. ${failure}`);
    // Each of the others would wait as long for the same answer.
    break;
  }
  return 0;
}
