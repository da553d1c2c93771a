import type { GiteaBranch } from "../../../../infra/gitea/repository.ts";
import { checkName } from "../../../../infra/github/app.ts";
import { type DoctorResult, fail, ok } from "../check.ts";

const GLOB_PART = /\\.|\[[^\]]+\]|\{[^{}]*\}|./gs;

/** In Gitea's patterns, `*` also matches a slash. */
function regExpSource(pattern: string): string {
  return pattern.replace(GLOB_PART, (part) => {
    if (part === "*" || part === "?") return part === "*" ? ".*" : ".";
    if (/^\[.+\]$/.test(part)) return part.replace(/^\[!/, "[^");
    if (/^\{.*\}$/.test(part)) return `(?:${part.slice(1, -1).split(",").map(regExpSource).join("|")})`;
    return part.slice(-1).replace(/\W/, "\\$&");
  });
}

export function requiredStatus(
  branch: string,
  protection: Pick<GiteaBranch, "protected" | "enable_status_check" | "status_check_contexts">,
): DoctorResult[] {
  const name = checkName(branch);
  const fix = `In the protection rule of ${branch}, enable status checks with the pattern ${name.replace(/[{}]/g, "\\$&")}.`;
  const patterns = protection.protected && protection.enable_status_check ? protection.status_check_contexts : [];
  const matching = (patterns ?? []).filter((pattern) => new RegExp(`^${regExpSource(pattern)}$`).test(name));
  if (matching.length === 0)
    return fail(`${branch} does not require ${name}, so a refused pull request can merge.`, fix);
  if (matching.some((pattern) => pattern.startsWith("highwater/"))) return ok(`${branch} requires ${name}.`);
  return fail(`Any status that matches ${matching[0]} lets a pull request merge before ${name} is posted.`, fix);
}

export function staleStatus(hasHook: boolean, mergeStyles: string[]): DoctorResult[] {
  if (hasHook) return ok("The hook judges each merge, so an outdated status lets nothing through.");
  const others = mergeStyles.filter((style) => style !== "fast-forward-only");
  if (others.length === 0)
    return ok("Pull requests merge only by fast-forward, so none merges onto a base that moved.");
  return fail(
    `Of two pull requests that merge at once, the second can land on an outdated status, by ${others.join(", ")}.`,
    'Install the hook, or allow only "Fast-forward only" merges. Blocking outdated pull requests is not enough.',
  );
}
