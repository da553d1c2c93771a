import { z } from "zod";
import { PIN_KINDS } from "../../core/pins/kind.ts";
import { RULE_IDS } from "../../core/rules/index.ts";
import { ALERT_EVENTS } from "../../infra/store/alert-store.ts";

export const API_ROOT = "/api/v1";

/** The schemas that the OpenAPI file names. */
export const NAMED = z.registry<{ id: string }>();

function named<T extends z.ZodType>(id: string, schema: T): T {
  NAMED.add(schema, { id });
  return schema;
}

function page<T extends z.ZodType>(
  id: string,
  item: T,
): z.ZodObject<{ items: z.ZodArray<T>; next: z.ZodNullable<z.ZodString> }> {
  const next = z.string().nullable().describe("The `cursor` of the next page, or null on the last.");
  return named(id, z.object({ items: z.array(item), next }));
}

export const VERDICTS = ["accept", "refuse", "undecided"] as const;

const text = z.string();
const maybeText = text.nullable();
const count = z.int().min(0);
const time = text.meta({ format: "date-time" });
const rule = z.enum(RULE_IDS);
const policyVersion = text.describe('The git blob of the policy file, or "defaults".');
const kind = z.enum(PIN_KINDS).describe("For a chart or any other kind, `image` holds its name.");
const direction = z.enum(["up", "down", "same", "unordered"]);
const place = { file: text, line: count, pinId: text, kind, image: text, from: text, to: text };
const digests = {
  fromDigest: text.optional().describe("The old value's digest."),
  digest: text.optional().describe("The new value's digest."),
};
const pusher = maybeText.describe("As the host authenticated it, or null if it named none.");

const changes = z.array(
  named(
    "Change",
    z.object({
      ...place,
      ...digests,
      pin: text,
      salvaged: z.literal(true).optional().describe("Its push was refused, and the service took it to land itself."),
    }),
  ),
);

const finding = named(
  "Finding",
  z.object({
    rule,
    level: z.enum(["refuse", "warn", "allow"]).describe("`allow` is a finding that a declaration let through."),
    ...place,
    pin: text.optional(),
    ...digests,
    order: direction.optional().describe("How `to` compares with `from`."),
    commit: text,
    writer: text,
    automation: z.boolean(),
    message: text,
    remedy: text.optional(),
    time,
    retryAt: time.optional(),
    endsHold: z.literal(true).optional().describe("A person puts a held value back."),
  }),
);

export const decisionSchema = named(
  "Decision",
  z.object({
    id: text,
    repository: text,
    branch: text,
    verdict: z.enum(VERDICTS),
    source: z.enum(["hook", "check", "landed"]).describe("A hook, a check on GitHub, or a push judged after landing."),
    time: time.describe("When it was first made."),
    lastTime: time.describe("When it was last repeated."),
    count: count.describe("How often it was made. Commits and findings are those of the first time."),
    landed: z.boolean().nullable().describe("Null until the host shows it, and for a check."),
    writer: z.object({ id: text, label: text, name: text, email: text, pusher, automation: z.boolean() }),
    base: maybeText,
    commit: text,
    pullRequest: count.nullable(),
    policyVersion,
    message: maybeText.describe("Why it is undecided."),
    findings: z.array(finding),
    changes: changes.describe("The changes that went through."),
    heldUp: changes.describe("Changes that broke no rule, but were turned away with the rest."),
  }),
);

const repository = named(
  "Repository",
  z.object({
    name: text,
    title: maybeText.describe("What the host calls it now."),
    host: maybeText,
    defaultBranch: text,
    guarded: z
      .boolean()
      .describe("False once its hook is uninstalled or, under a server-wide one, its policy file is gone."),
    branches: z.array(
      z.object({ name: text, tip: text, commits: count, pins: count, policyVersion, lastCommit: time }),
    ),
  }),
);

const hold = z.object({
  value: text,
  since: time,
  until: time.nullable().describe("Null where no clock ends the hold."),
  commit: text,
  by: text,
  reason: maybeText,
});

const pin = named(
  "Pin",
  z.object({
    id: text,
    repository: text,
    branch: text,
    file: text,
    line: count.describe("Its line when it last changed."),
    kind,
    image: text,
    tag: text,
    digest: text,
    floor: maybeText.describe("Null if no tag so far had an order."),
    belowFloor: z.boolean(),
    holds: z.array(hold),
    changed: time,
    writer: text,
  }),
);

const version = z.object({
  time,
  tag: text,
  digest: text,
  commit: text,
  writer: text,
  automation: z.boolean(),
  direction: direction.nullable(),
  declared: maybeText.describe("The reason, if it was declared a rollback."),
  holdEndedBy: maybeText.describe("Who ended a hold by putting this value back."),
});

const timeline = z.object({
  versions: z.array(version).describe("Oldest first."),
  earlier: count.describe("How many earlier versions are left out."),
  refused: z.array(
    z.object({
      decision: text,
      time,
      lastTime: time,
      count,
      tag: text,
      digest: text,
      writer: text,
      rules: z.array(rule),
    }),
  ),
  tags: z.array(text).describe("Every tag above, lowest first where they have an order."),
});

const writer = named(
  "Writer",
  z.object({
    id: text,
    repository: text,
    label: text,
    name: text,
    email: text,
    pusher,
    automation: z.boolean(),
    lastPush: time,
    accepted: count,
    refused: count.describe("Pushes that were refused or undecided."),
    state: z.enum(["ok", "stuck", "quiet"]),
  }),
);

const alert = named(
  "Alert",
  z.object({
    id: text,
    event: z.enum(ALERT_EVENTS),
    repository: text,
    branch: text,
    since: time,
    cleared: time.nullable(),
    text,
    writer: maybeText,
    writerId: maybeText,
    decision: maybeText,
    commit: maybeText,
    changes,
    heldUp: changes,
  }),
);

export const pinWithTimelineSchema = named("PinWithTimeline", pin.extend({ timeline }));
export const decisionPageSchema = page("DecisionPage", decisionSchema);
export const repositoryPageSchema = page("RepositoryPage", repository);
export const pinPageSchema = page("PinPage", pin);
export const writerPageSchema = page("WriterPage", writer);
export const alertPageSchema = page("AlertPage", alert);
export const statusSchema = named(
  "Status",
  z.object({ alerts: alertPageSchema, held: pinPageSchema, belowFloor: pinPageSchema }),
);
export const problemSchema = named(
  "Problem",
  z.object({ error: text, parameters: z.array(text).optional().describe("The parameters at fault.") }),
);

const way = z.enum(["salvage", "intake"]);
const outcome = { ...place, pin: text, writer: text, way };

const landing = named(
  "Landing",
  z.object({
    repository: text,
    branch: text,
    commit: maybeText.describe("Null when nothing of the batch could land."),
    time,
    landed: z.array(z.object(outcome)),
    leftOut: z.array(z.object({ ...outcome, reason: text })),
  }),
);
export const landingPageSchema = page("LandingPage", landing);

const waiting = named(
  "Waiting",
  z.object({
    repository: text,
    branch: text,
    way,
    from: maybeText.describe("The intake branch."),
    writer: text,
    time,
    due: time,
    changes,
  }),
);
export const waitingPageSchema = page("WaitingPage", waiting);

const name = z.string().regex(/^[^\0]{1,500}$/);

export const pushUrlSchema = named(
  "PushUrl",
  z.object({
    repository: name.optional(),
    host: name.optional(),
    url: z.string().max(2000).nullable().describe("For a host, with `{repository}` for each name. Null takes it away."),
  }),
);

export type ChangeView = z.infer<typeof changes>[number];
export type DecisionView = z.infer<typeof decisionSchema>;
export type RepositoryView = z.infer<typeof repository>;
export type PinView = z.infer<typeof pin>;
export type Timeline = z.infer<typeof timeline>;
export type PinWithTimeline = z.infer<typeof pinWithTimelineSchema>;
export type WriterView = z.infer<typeof writer>;
export type AlertView = z.infer<typeof alert>;
export type StatusView = z.infer<typeof statusSchema>;
export type LandingView = z.infer<typeof landing>;
export type WaitingView = z.infer<typeof waiting>;
export type PushUrlSetting = z.infer<typeof pushUrlSchema>;
