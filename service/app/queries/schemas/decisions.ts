import { z } from "zod";
import { LAYERS } from "../../../core/policy/origins.ts";
import {
  basePolicyVersion,
  changes,
  count,
  digests,
  direction,
  maybeText,
  namedSchema,
  page,
  placeFields,
  policyVersion,
  pusher,
  repositoryFields,
  rule,
  text,
  time,
} from "./common.ts";

const VERDICTS = ["accept", "refuse", "undecided"] as const;

/** What a list can be filtered by. `warn` is the part of `accept` that has a warning. */
export const VERDICT_FILTERS = [...VERDICTS, "warn"] as const;

const finding = namedSchema(
  "Finding",
  z.object({
    rule,
    level: z
      .enum(["refuse", "warn", "allow"])
      .describe("`allow` is a finding that a declaration or an allowance let through."),
    ...placeFields,
    pin: text.optional(),
    ...digests,
    order: direction.optional().describe("How `to` compares with `from`."),
    commit: text,
    writer: text,
    automation: z.boolean(),
    message: text,
    remedy: text.optional(),
    time: time.describe("When it was judged. Durations in `message` and `remedy` count from then."),
    retryAt: time.optional(),
    wouldRefuse: z.boolean().optional().describe("For a warning, whether `enforce` would refuse it."),
    endsHold: z.literal(true).optional().describe("A person puts a held value back."),
  }),
);

const setting = namedSchema(
  "Setting",
  z.object({
    key: text,
    value: text.describe("For people to read. A long list is cut short."),
    layer: z.enum(LAYERS).describe("The repository's file, the base policy, or a default that the base policy fixes."),
    fixed: z.literal(true).optional().describe("No repository can change it."),
    override: text.optional().describe("The paths and images of the override that sets it."),
  }),
);

export const decisionSchema = namedSchema(
  "Decision",
  z.object({
    id: text,
    ...repositoryFields,
    branch: text,
    verdict: z.enum(VERDICTS),
    source: z
      .enum(["hook", "check", "landed"])
      .describe("A hook, a check on GitHub or Gitea, or a push judged after landing."),
    time: time.describe("When it was first made."),
    lastTime: time.describe("When it was last repeated."),
    count: count.describe("How often it was made. Commits and findings are those of the last time."),
    landed: z.boolean().nullable().describe("Null until the host shows it, and for a check."),
    writer: z.object({ id: text, label: text, name: text, email: text, pusher, automation: z.boolean() }),
    base: maybeText,
    commit: text,
    pullRequest: count.nullable(),
    policyVersion,
    basePolicyVersion,
    settings: z
      .array(setting)
      .nullable()
      .describe("Those that a policy file set or fixed for these pins. The rest were defaults. Null before 0.2.0."),
    message: maybeText.describe("Why it is undecided."),
    findings: z.array(finding),
    changes: changes.describe("The changes that went through."),
    heldUp: changes.describe("Changes that broke no rule, but were turned away with the rest."),
  }),
);

export const decisionPageSchema = page("DecisionPage", decisionSchema);

export type DecisionView = z.infer<typeof decisionSchema>;
