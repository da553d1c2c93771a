import { z } from "zod";
import { changes, maybeText, namedSchema, page, placeFields, text, time } from "./common.ts";

const way = z.enum(["salvage", "intake"]);
const outcome = { ...placeFields, pin: text, writer: text, way };

const landing = namedSchema(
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

const waiting = namedSchema(
  "Waiting",
  z.object({
    repository: text,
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
    host: name.optional(),
    url: z.string().max(2000).nullable().describe("For a host, with `{repository}` for each name. Null takes it away."),
  }),
);

export type LandingView = z.infer<typeof landing>;
export type WaitingView = z.infer<typeof waiting>;
export type PushUrlSetting = z.infer<typeof pushUrlSchema>;
