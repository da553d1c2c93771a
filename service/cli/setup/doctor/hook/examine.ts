import { setTimeout as sleep } from "node:timers/promises";
import type { Diagnostics } from "../../../../app/queries/diagnostics.ts";
import { runHook } from "../../hook/run-hook.ts";
import { isOurHook } from "../../hook/script.ts";
import type { Covered } from "../../hosts/coverage.ts";
import { attempt, type DoctorCheck, type DoctorInput, type NamedResult, named } from "../check.ts";
import { basePolicy } from "./base-policy.ts";
import { blindSpots } from "./blind-spots.ts";
import { credentials } from "./credentials.ts";
import { evidence } from "./evidence.ts";
import { config, hook, pushOptions } from "./files.ts";
import { guard } from "./guard.ts";
import { branchesBehind, index, policy } from "./history.ts";
import { landing } from "./landing.ts";
import { pushers } from "./pushers.ts";
import { service, tokenCheck, versions } from "./service.ts";
import { signatures } from "./signatures.ts";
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
  basePolicy,
  guard,
  blindSpots,
  evidence,
  pushers,
  landing,
  credentials,
  signatures,
  trial,
];
/**
 * The service learns of a push a moment after it lands, so a branch that is behind is checked again after this wait.
 */
const SETTLE_MS = 1000;

function mayBeSettling(diagnostics: Diagnostics): boolean {
  return branchesBehind(diagnostics).length > 0 || Boolean(diagnostics.outdated?.length && !diagnostics.isRereading);
}

async function askService({ layout, gitDir }: Covered): Promise<Pick<DoctorInput, "diagnostics" | "failure">> {
  if (!isOurHook(layout.hooks.preReceive)) return {};
  const { stdout, failure } = await runHook(layout.hooks.preReceive, gitDir, ["doctor"]);
  if (failure) return { failure };
  try {
    return { diagnostics: JSON.parse(stdout) };
  } catch {
    return { failure: 'The hook brought no facts from the service. Run "highwater install" again.' };
  }
}

export async function examine(repository: Covered): Promise<NamedResult[]> {
  let answer = await askService(repository);
  if (repository.isGuarded && answer.diagnostics && mayBeSettling(answer.diagnostics)) {
    await sleep(SETTLE_MS);
    answer = await askService(repository);
  }
  const results: NamedResult[] = [];
  for (const { name, run } of CHECKS) {
    results.push(...(await attempt(name, async () => named(name, await run({ ...repository, ...answer })))));
  }
  return results;
}
