import type { DoctorCheck, DoctorResult } from "../check.ts";
import { examineCoverage } from "../coverage.ts";
import { basePolicyOf } from "./base-policy.ts";

export const blindSpots: DoctorCheck = {
  name: "coverage",
  async run({ gitDir, diagnostics, isGuarded }): Promise<DoctorResult[]> {
    const tip = diagnostics?.branches.find(({ name }) => name === diagnostics.policy.branch)?.tip;
    return tip && isGuarded ? examineCoverage(gitDir, tip, basePolicyOf(diagnostics)) : [];
  },
};
