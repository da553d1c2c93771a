import { measureCoverage } from "../../../app/blind-spots/measure.ts";
import { surveyFiles } from "../../../app/blind-spots/survey-files.ts";
import { mainline } from "../../../app/history/mainline.ts";
import type { Coverage } from "../../../core/blind-spots/coverage.ts";
import { blindSpotsYaml, coverageSentences } from "../../../core/blind-spots/text.ts";
import { printable } from "../../../core/format/text.ts";
import { keyText } from "../../../core/policy/origins.ts";
import type { BasePolicy, Policy } from "../../../core/policy/types.ts";
import { type LocalRepository, withRepository } from "../../local/local-repository.ts";
import { type DoctorResult, warn } from "./check.ts";

/** Fewer than `replay` looks at, since `--all` checks every repository of a host. */
export const COVERAGE_COMMITS = 1000;
const NOTABLE_SHARE = 0.1;
const LISTED_SPOTS = 3;

/** How much of automation's latest version changes up to `tip` is guarded. */
export function examineCoverage(gitDir: string, tip: string, base: BasePolicy | undefined): Promise<DoctorResult[]> {
  return withRepository(gitDir, (local) => coverageResults(local, tip), base);
}

async function coverageResults(local: LocalRepository, tip: string): Promise<DoctorResult[]> {
  const policy = await local.policyAt(tip);
  const coverage = await latestCoverage(local, policy, tip);
  const { guarded, unguarded, unread } = coverage;
  const message = coverageSentences(coverage).join(" ");
  if (guarded + unguarded === 0 && !(await surveyFiles(local.repository, tip, policy)).hasPins) {
    return warn(
      `The default branch has no pins outside ignored files. ${message}`,
      `Name the places of its versions under ${keyText(policy, "pins")}.`,
    );
  }
  const missed = unguarded + unread;
  const details = unguarded > 0 ? blindSpotsYaml(coverage, LISTED_SPOTS).map(printable) : undefined;
  if (missed === 0 || missed < (guarded + missed) * NOTABLE_SHARE) return [{ status: "ok", message, details }];
  const [pins, ignore] = [keyText(policy, "pins"), keyText(policy, "ignore")];
  const fix = details
    ? `Add these places to ${pins}, or their paths to ${ignore}. "highwater replay" lists more.`
    : `Add the paths that deploy nothing to ${ignore}.`;
  return [{ status: "warn", message, fix, details }];
}

async function latestCoverage({ repository, reader }: LocalRepository, policy: Policy, tip: string): Promise<Coverage> {
  const all = await mainline(repository, { base: undefined, tip });
  const latest = all.slice(-COVERAGE_COMMITS);
  const compared = latest.filter(({ previous }) => previous !== undefined);
  const steps = await reader.read(repository, compared, { final: true, customPins: policy.pins });
  const paired = steps.map((step, index) => ({ step, previous: compared[index]?.previous ?? "" }));
  return measureCoverage(repository, policy, paired, { commits: latest.length, isPartial: latest.length < all.length });
}
