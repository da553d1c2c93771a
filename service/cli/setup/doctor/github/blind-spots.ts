import { messageOf } from "../../../../core/errors.ts";
import type { BasePolicy } from "../../../../core/policy/types.ts";
import { type DoctorResult, warn } from "../check.ts";
import { examineCoverage } from "../coverage.ts";
import type { WithClone } from "./clone.ts";

export async function checkBlindSpots(withClone: WithClone, base: BasePolicy | undefined): Promise<DoctorResult[]> {
  try {
    return await withClone((gitDir, tip) => examineCoverage(gitDir, tip, base));
  } catch (error) {
    const message = `Did not look at how much of automation's version changes is guarded: ${messageOf(error)}`;
    return warn(message, 'Run "highwater replay" in a clone.');
  }
}
