import { type DoctorCheck, type DoctorResult, fail, okUnless, warn } from "../check.ts";
import { lacksPushers, NAME_PUSHERS } from "./pushers.ts";

const NO_PUSH_URL = fail(
  "The policy asks for salvage or intake, but the service has no push URL, so nothing lands.",
  'Set one with "highwater install --push-url URL" or "highwater push-url".',
);
const FAILING = fail(
  "The service keeps failing to land the changes that wait.",
  '"highwater status" shows the cause. Check the push URL, and that the service\'s user may fetch from it and push to the branch.',
);
const NO_PUSHERS = warn(
  "Salvage and intake act only for named pushers, and no pin change has had a pusher lately.",
  NAME_PUSHERS,
);

export const landing: DoctorCheck = {
  name: "landing",
  run({ layout, diagnostics, isGuarded }): DoctorResult[] {
    if (!diagnostics?.landing || !isGuarded) return [];
    const { canPush, isFailing, byForge } = diagnostics.landing;
    const problems = [
      ...(canPush ? [] : NO_PUSH_URL),
      ...(canPush && isFailing ? FAILING : []),
      ...(lacksPushers(layout, diagnostics) ? NO_PUSHERS : []),
    ];
    const way = byForge ? "lands changes through its account on the forge" : "has a push URL";
    return okUnless(problems, `The service ${way}, and no landing is failing.`);
  },
};
