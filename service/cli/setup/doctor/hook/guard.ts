import { type DoctorCheck, type DoctorResult, warn } from "../check.ts";

const FORGOTTEN = "It was forgotten, so it is on no list and raises no alerts. Its hook still guards it.";

/** Has no result while all is well. An older service sends none of these. */
export const guard: DoctorCheck = {
  name: "guard",
  run({ diagnostics }): DoctorResult[] {
    const { unguarded = [], unguardedAliases = [], forgotten } = diagnostics ?? {};
    return [
      ...(forgotten ? warn(FORGOTTEN, 'Its next push or "highwater sync" lists it again.') : []),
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
