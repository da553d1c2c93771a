import { type DoctorCheck, type DoctorResult, warn } from "../check.ts";

/** Has no result while all is well. An older service sends neither list. */
export const guard: DoctorCheck = {
  name: "guard",
  run({ diagnostics }): DoctorResult[] {
    const { unguarded = [], unguardedAliases = [] } = diagnostics ?? {};
    return [
      ...unguarded.map((message): DoctorResult => ({ status: "warn", message })),
      ...unguardedAliases.flatMap(({ alias, branch }) =>
        warn(
          `The policy names ${alias}, but that is a symbolic ref for ${branch}, which is not guarded.`,
          `Add ${branch} to "branches".`,
        ),
      ),
    ];
  },
};
