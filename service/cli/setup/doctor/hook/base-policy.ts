import { readFileSync } from "node:fs";
import type { Diagnostics } from "../../../../app/queries/diagnostics.ts";
import { loopholesOf } from "../../../../core/policy/loopholes.ts";
import type { BasePolicy } from "../../../../core/policy/types.ts";
import { basePolicyIn } from "../../../../infra/policy/files.ts";
import { lastHeard } from "../../hook/repositories.ts";
import { type DoctorCheck, type DoctorResult, fail, REINSTALL, warn } from "../check.ts";

/** The reply line that a hook of 0.1.0 passes over. */
const BASE_LINE = "'base yes'";

export function basePolicyOf(diagnostics: Diagnostics | undefined): BasePolicy | undefined {
  const text = diagnostics?.policy.base;
  return text === undefined ? undefined : basePolicyIn(text, "of the service");
}

/** A hook that has not heard of the base policy decides by itself that other branches are not guarded. */
function unheard({ policy, branches }: Diagnostics, isOldHook: boolean): DoctorResult[] {
  const isFromBase = policy.settings?.some(({ key, layer }) => key === "branches" && layer === "base");
  const others = branches.map(({ name }) => name).filter((name) => ![policy.branch, "main", "master"].includes(name));
  const cause = isOldHook ? "The hook is older than base policies" : "The hook has not yet heard of the base policy";
  const fix = isOldHook ? REINSTALL : 'Run "highwater sync".';
  return isFromBase && others.length > 0
    ? fail(`${cause}, so pushes to ${others.join(", ")} may pass unjudged.`, fix)
    : warn(`${cause}, so it would miss branches that only the base policy guards.`, fix);
}

/** Has no result where the service has no base policy. */
export const basePolicy: DoctorCheck = {
  name: "base-policy",
  run({ gitDir, layout, diagnostics, isGuarded }): DoctorResult[] {
    const base = basePolicyOf(diagnostics);
    if (!diagnostics || !base || !isGuarded) return [];
    const isOldHook = !readFileSync(layout.hooks.preReceive, "utf8").includes(BASE_LINE);
    // A repository with no commits has had no reason to ask.
    if (isOldHook || (diagnostics.branches.length > 0 && !lastHeard(gitDir).hasBase))
      return unheard(diagnostics, isOldHook);
    const fixed = base.fixed.length > 0 ? `fixes ${base.fixed.join(", ")}` : "fixes no key";
    const details = loopholesOf(base).map((loophole) => `${loophole}.`);
    return [{ status: "ok", message: `The hook knows of the base policy ${base.id}, which ${fixed}.`, details }];
  },
};
