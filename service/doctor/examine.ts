import { setTimeout as sleep } from "node:timers/promises";
import type { Covered } from "../install/coverage.ts";
import { runHook } from "../install/run-hook.ts";
import { isOurHook } from "../install/script.ts";
import { attempt, type Check, named, type Outcome, type Subject } from "./check.ts";
import { config, hook, pushOptions } from "./checks/files.ts";
import { branchesBehind, index, policy } from "./checks/history.ts";
import { landing } from "./checks/landing.ts";
import { pushers } from "./checks/pushers.ts";
import { service, token, versions } from "./checks/service.ts";
import { trial } from "./checks/trial.ts";

const CHECKS: Check[] = [hook, pushOptions, config, service, token, versions, index, policy, pushers, landing, trial];
/** The service hears of a push a moment after it has landed. */
const SETTLE_MS = 1000;

async function askService({ layout, gitDir }: Covered): Promise<Pick<Subject, "facts" | "failure">> {
  if (!isOurHook(layout.hooks.preReceive)) return {};
  const { stdout, failure } = await runHook(layout.hooks.preReceive, gitDir, ["doctor"]);
  if (failure) return { failure };
  try {
    return { facts: JSON.parse(stdout) };
  } catch {
    return { failure: 'The hook brought no facts from the service. Run "highwater install" again.' };
  }
}

export async function examine(repository: Covered): Promise<Outcome[]> {
  let answer = await askService(repository);
  if (repository.isGuarded && answer.facts && branchesBehind(answer.facts).length > 0) {
    await sleep(SETTLE_MS);
    answer = await askService(repository);
  }
  const outcomes: Outcome[] = [];
  for (const { name, run } of CHECKS) {
    outcomes.push(...(await attempt(name, async () => named(name, await run({ ...repository, ...answer })))));
  }
  return outcomes;
}
