import { z } from "zod";
import { changes, maybeText, namedSchema, page, placeFields, repositoryFields, text, time, warning } from "./common.ts";

const way = z.enum(["salvage", "intake"]);
const outcome = { ...placeFields, pin: text, writer: text, way };

const landing = namedSchema(
  "Landing",
  z.object({
    ...repositoryFields,
    branch: text,
    commit: maybeText.describe("Null when nothing of the batch could land."),
    time,
    landed: z.array(z.object(outcome)),
    leftOut: z.array(z.object({ ...outcome, reason: text })),
  }),
);
export const landingPageSchema = page("LandingPage", landing);

const waiting = namedSchema(
  "Waiting",
  z.object({
    ...repositoryFields,
    branch: text,
    way,
    from: maybeText.describe("The intake branch."),
    writer: text,
    time,
    due: time.describe("When it is next judged."),
    changes,
  }),
);
export const waitingPageSchema = page("WaitingPage", waiting);

const name = z.string().regex(/^[^\0]{1,500}$/);

export const pushUrlSchema = namedSchema(
  "PushUrl",
  z.object({
    repository: name.optional(),
    lookUp: z
      .boolean()
      .optional()
      .describe("Take `repository` as any of a repository's names. Without it, it is a `name`, maybe of one to come."),
    host: name.optional(),
    url: z.string().max(2000).nullable().describe("For a host, with `{repository}` for each name. Null takes it away."),
  }),
);

export const pushUrlSetSchema = namedSchema(
  "PushUrlSet",
  pushUrlSchema.omit({ lookUp: true }).extend({ repositoryName: repositoryFields.repositoryName.optional(), warning }),
);

export type LandingView = z.infer<typeof landing>;
export type WaitingView = z.infer<typeof waiting>;
export type PushUrlSetting = z.infer<typeof pushUrlSchema>;
