import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../errors.ts";
import type { Covered } from "../install/coverage.ts";
import { runHook } from "../install/run-hook.ts";
import { isOurHook } from "../install/script.ts";
import { type Check, fail, type Result, type Subject } from "./check.ts";
import { config, hook, pushOptions } from "./checks/files.ts";
import { branchesBehind, index, policy } from "./checks/history.ts";
import { pushers } from "./checks/pushers.ts";
import { service, token, versions } from "./checks/service.ts";
import { trial } from "./checks/trial.ts";

const CHECKS: Check[] = [hook, pushOptions, config, service, token, versions, index, policy, pushers, trial];
/** The service hears of a push a moment after it has landed. */
const SETTLE_MS = 1000;

export type Outcome = Result & { check: string };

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
    let results: Result[];
    try {
      results = await run({ ...repository, ...answer });
    } catch (error) {
      results = fail(`Could not be checked: ${messageOf(error)}`);
    }
    outcomes.push(...results.map((result) => ({ check: name, ...result })));
  }
  return outcomes;
}
