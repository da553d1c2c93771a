import { setTimeout as sleep } from "node:timers/promises";
import { runHook } from "../../hook/run-hook.ts";
import { isOurHook } from "../../hook/script.ts";
import type { Covered } from "../../hosts/coverage.ts";
import { attempt, type DoctorCheck, type DoctorInput, type NamedResult, named } from "../check.ts";
import { config, hook, pushOptions } from "./files.ts";
import { branchesBehind, index, policy } from "./history.ts";
import { landing } from "./landing.ts";
import { pushers } from "./pushers.ts";
import { service, tokenCheck, versions } from "./service.ts";
import { trial } from "./trial.ts";

const CHECKS: DoctorCheck[] = [
  hook,
  pushOptions,
  config,
  service,
  tokenCheck,
  versions,
  index,
  policy,
  pushers,
  landing,
  trial,
];
/** The service hears of a push a moment after it has landed. */
const SETTLE_MS = 1000;

async function askService({ layout, gitDir }: Covered): Promise<Pick<DoctorInput, "facts" | "failure">> {
  if (!isOurHook(layout.hooks.preReceive)) return {};
  const { stdout, failure } = await runHook(layout.hooks.preReceive, gitDir, ["doctor"]);
  if (failure) return { failure };
  try {
    return { facts: JSON.parse(stdout) };
  } catch {
    return { failure: 'The hook brought no facts from the service. Run "highwater install" again.' };
  }
}

export async function examine(repository: Covered): Promise<NamedResult[]> {
  let answer = await askService(repository);
  if (repository.isGuarded && answer.facts && branchesBehind(answer.facts).length > 0) {
    await sleep(SETTLE_MS);
    answer = await askService(repository);
  }
  const outcomes: NamedResult[] = [];
  for (const { name, run } of CHECKS) {
    outcomes.push(...(await attempt(name, async () => named(name, await run({ ...repository, ...answer })))));
  }
  return outcomes;
}
