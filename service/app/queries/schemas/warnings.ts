import { z } from "zod";
import { count, namedSchema, repositoryFields, rule, text, time } from "./common.ts";
import { decisionSchema } from "./decisions.ts";

const total = { pushes: count, lastTime: time };

export const warningsSchema = namedSchema(
  "Warnings",
  z.object({
    pushes: count.describe("Accepted pushes that `enforce` would have refused, among the decisions that are kept."),
    since: time.nullable().describe("When the first of them was made."),
    isRecent: z.boolean().describe("Whether one of them was made in the last seven days."),
    byRule: z.array(z.object({ rule, ...total })).describe("The most pushes first. A push may break several rules."),
    writers: count.describe("How many writers made them."),
    byWriter: z
      .array(z.object({ ...repositoryFields, writerId: text, writer: text, rules: z.array(rule), ...total }))
      .describe("The 50 with the most pushes, in that order."),
    latest: z.array(decisionSchema).describe("The last five, the latest first."),
  }),
);

export type WarningsView = z.infer<typeof warningsSchema>;
