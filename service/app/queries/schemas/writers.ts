import { z } from "zod";
import { count, namedSchema, page, pusher, repositoryFields, text, time } from "./common.ts";

/** The worst last. */
export const WRITER_STATES = ["ok", "quiet", "stuck"] as const;

const writer = namedSchema(
  "Writer",
  z.object({
    id: text,
    ...repositoryFields,
    label: text,
    name: text,
    email: text,
    pusher,
    automation: z.boolean(),
    lastPush: time,
    accepted: count,
    refused: count.describe("Pushes that were refused or undecided."),
    state: z.enum(WRITER_STATES),
  }),
);

const writerGroup = namedSchema(
  "WriterGroup",
  z.object({
    ...writer.pick({ label: true, name: true, automation: true, lastPush: true, accepted: true, refused: true }).shape,
    emails: z.array(text),
    writerIds: z.array(text).describe("Its rows in `/writers`."),
    state: z.enum(WRITER_STATES).describe("The worst that it has in any repository."),
    repositories: z
      .array(z.object({ ...repositoryFields, state: z.enum(WRITER_STATES) }))
      .describe("The worst state first."),
  }),
);

export const writerGroupPageSchema = page("WriterGroupPage", writerGroup);
export const writerPageSchema = page("WriterPage", writer);

export type WriterView = z.infer<typeof writer>;
export type WriterGroupView = z.infer<typeof writerGroup>;
