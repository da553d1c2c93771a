import { z } from "zod";
import { parseDuration } from "../../../core/policy/duration.ts";
import { AUDIT_EVENTS } from "../../../infra/store/audit-store.ts";
import { maybeText, namedSchema, page, repositoryFields, text, time } from "./common.ts";

export function line(longest: number): z.ZodString {
  return z
    .string("is required, as text")
    .trim()
    .min(1, "must not be empty")
    .max(longest, `must be at most ${longest} characters`)
    .refine((it) => !/\p{Cc}/u.test(it), "must be one line, with no control characters");
}

const span = line(100).refine(
  (it) => (parseDuration(it) ?? 0) > 0,
  "must be a duration such as 30m, 4h or 3d, or forever",
);

const common = {
  reason: line(500).describe("Why. Pushers, notifications and the audit list show it."),
  key: line(200).optional().describe("Any unique text. A request that is sent again with it does nothing more."),
};
const onPins = {
  repository: line(1000).describe("Any of a repository's names."),
  branch: line(1000).optional().describe("By default, every guarded branch."),
  target: line(1000).describe("An image, a file or a folder. `.` is every pin."),
  ...common,
};
const onHolds = {
  ...onPins,
  commit: line(64).optional().describe("Only the holds that this commit set."),
  pin: line(64).optional().describe("Only the holds of the pin with this id."),
};

/** The body of each action. A form has the same fields. */
export const ACTION_REQUESTS = {
  lock: namedSchema(
    "LockRequest",
    z.strictObject({ ...onPins, for: span.optional().describe("By default, until it is unlocked.") }),
  ),
  unlock: namedSchema("UnlockRequest", z.strictObject(onPins)),
  hold: namedSchema(
    "HoldRequest",
    z.strictObject({ ...onHolds, for: span.describe("How long from now the holds last.") }),
  ),
  unhold: namedSchema("UnholdRequest", z.strictObject(onHolds)),
  allow: namedSchema(
    "AllowRequest",
    z.strictObject({
      decision: line(100).describe("The id of a decision that refused changes."),
      repository: line(1000).optional().describe("If given, it must be the decision's."),
      branch: line(1000).optional().describe("Likewise."),
      ...common,
    }),
  ),
};

export const auditEntrySchema = namedSchema(
  "AuditEntry",
  z.object({
    id: text,
    time,
    event: z.enum(AUDIT_EVENTS),
    repository: maybeText,
    repositoryName: maybeText,
    branch: maybeText.describe("Null if it is not about one branch."),
    by: text,
    reason: maybeText,
    text: text.describe("The whole entry as a sentence."),
    commit: maybeText,
    decision: maybeText,
  }),
);

export const auditPageSchema = page("AuditPage", auditEntrySchema);

const made = { ...repositoryFields, by: text, reason: text, since: time };

export const lockSchema = namedSchema(
  "Lock",
  z.object({
    ...made,
    branch: maybeText.describe("Null for every guarded branch."),
    target: text,
    until: time.nullable().describe("Null if it lasts until it is unlocked."),
  }),
);

export const allowanceSchema = namedSchema(
  "Allowance",
  z.object({
    ...made,
    branch: text,
    decision: text,
    writer: text,
    until: time,
    files: z.array(text).describe("The files with changes that have not landed yet."),
  }),
);

export type ActionName = keyof typeof ACTION_REQUESTS;
export type ActionRequest<Name extends ActionName> = z.infer<(typeof ACTION_REQUESTS)[Name]>;
export type AuditEntryView = z.infer<typeof auditEntrySchema>;
export type LockView = z.infer<typeof lockSchema>;
export type AllowanceView = z.infer<typeof allowanceSchema>;
