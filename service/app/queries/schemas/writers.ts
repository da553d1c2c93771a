import { z } from "zod";
import { count, namedSchema, page, pusher, text, time } from "./common.ts";

const writer = namedSchema(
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

export const writerPageSchema = page("WriterPage", writer);

export type WriterView = z.infer<typeof writer>;
