import type { Diagnostics } from "../../../app/queries/diagnostics.ts";
import { printable } from "../../../core/format/text.ts";
import { originLines } from "../../../core/policy/origins.ts";
import { type DoctorResult, fail, okUnless, WARN_MODE, warn } from "./check.ts";

type PolicyFacts = Pick<Diagnostics["policy"], "mode" | "problem" | "base" | "settings" | "ignored">;

/** `file` names the repository's policy file, if it has one. The last result lists each setting and its layer. */
export function policyResults(facts: PolicyFacts, file: string | undefined): DoctorResult[] {
  const { mode, problem, base, settings = [], ignored = [] } = facts;
  const below = base === undefined ? "the defaults hold" : "the base policy holds";
  const invalid = `${file} is invalid, so the last valid one or ${below}: ${problem}`;
  const problems = [
    ...(problem ? fail(invalid, 'Push a file that passes "highwater validate".') : []),
    ...ignored.flatMap((warning) => warn(`${file}, ${warning}.`, "Take the key out of the file.")),
    ...(mode === "warn" ? WARN_MODE : []),
  ];
  const results = okUnless(problems, file ? `${file} is valid.` : `No file, so ${below}.`);
  const details = settings.length > 0 ? originLines(settings).map(printable) : undefined;
  return results.map((result) => (result === results.at(-1) ? { ...result, details } : result));
}
