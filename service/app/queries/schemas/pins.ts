import { z } from "zod";
import { PLACEMENTS } from "../../../core/ledger/pin-history.ts";
import { lockSchema } from "./actions.ts";
import { count, direction, kind, maybeText, namedSchema, page, repositoryFields, rule, text, time } from "./common.ts";

const hold = z.object({
  value: text,
  since: time,
  until: time.nullable().describe("Null where no clock ends the hold."),
  commit: text,
  by: text,
  reason: maybeText,
});

export const pinSchema = namedSchema(
  "Pin",
  z.object({
    id: text.describe("Changes when the pin moves. The old one still leads to it, until another pin takes its place."),
    ...repositoryFields,
    branch: text,
    file: text,
    line: count.describe("Its line at the branch's tip."),
    kind,
    image: text,
    imageId: maybeText.describe("For `/images/{id}`. Null if the pin names no image."),
    tag: text,
    digest: text,
    floor: maybeText.describe("Null if no tag so far had an order."),
    belowFloor: z.boolean(),
    holds: z.array(hold),
    changed: time.describe("When its version was set. Moving the pin, or editing anything else, does not count."),
    writer: text.describe("Who set its version."),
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

const placement = z.object({
  event: z.enum(PLACEMENTS),
  time,
  tag: text,
  digest: text,
  commit: text,
  writer: text,
  file: text,
  from: maybeText.describe("The file that it was moved from."),
  afterVersions: count.describe("How many of `versions` came before it, or in the same commit."),
});

const timeline = z.object({
  versions: z.array(version).describe("Oldest first."),
  earlier: count.describe("How many earlier versions are left out."),
  placements: z.array(placement).describe("When the pin was deleted, put back or moved to another file. Oldest first."),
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

export const pinWithTimelineSchema = namedSchema(
  "PinWithTimeline",
  pinSchema.extend({ locks: z.array(lockSchema).describe("The locks that cover it."), timeline }),
);
export const pinPageSchema = page("PinPage", pinSchema);

export type PinView = z.infer<typeof pinSchema>;
export type Timeline = z.infer<typeof timeline>;
export type PinWithTimeline = z.infer<typeof pinWithTimelineSchema>;
