import { z } from "zod";
import { cronProblem, isTimeZone, parseMoment } from "./calendar.ts";
import { duration, globs } from "./fields.ts";
import type { Freeze } from "./types.ts";

const MOMENT = "a day such as 2026-12-20, or a day and a time such as 2026-12-20 16:00";

export const freezeFields = z.strictObject(
  {
    cron: z
      .string('must be a cron expression in quotes, such as "0 16 * * FRI"')
      .optional()
      .describe("When it starts: minute, hour, day, month and weekday."),
    for: duration().optional().describe("How long it lasts from each start."),
    from: z.string(`must be ${MOMENT}`).optional().describe("When it starts, if it happens once."),
    until: z.string(`must be ${MOMENT}`).optional().describe("When it ends. A day alone means that day's start."),
    timezone: z
      .string("must be a time zone such as Europe/Berlin")
      .refine(isTimeZone, "is no time zone; give one such as Europe/Berlin or UTC")
      .optional()
      .describe("The clocks that cron, from and until go by. By default, UTC."),
    // An empty selector is an error, since dropping it would freeze every pin.
    paths: globs("path", { min: 1 }).optional().describe("Globs on the pin's file."),
    images: globs("image", { min: 1 }).optional().describe("Globs on the pin's image name, without its tag."),
    reason: z.string("must be text").max(500, "must be at most 500 characters").nullish().describe("Shown to pushers."),
  },
  "must be a map of cron and for, or of from and until",
);

export const freezeSchema: z.ZodType<Freeze> = freezeFields.transform((written, context) => {
  const { cron, for: length, from, until, timezone = "UTC", paths, images, reason } = written;
  const fail = (key: string, message: string): never => {
    context.issues.push({ code: "custom", path: [key], input: written, message });
    return z.NEVER;
  };
  const scope = { paths, images, reason: reason ?? undefined };
  if (cron !== undefined || length !== undefined) {
    if (from ?? until)
      return fail(from ? "from" : "until", "does not go with cron or for; give each an entry of its own");
    if (cron === undefined) return fail("cron", "says when a freeze with for starts");
    const problem = cronProblem(cron);
    if (problem) return fail("cron", problem);
    return length ? { ...scope, cron, for: length, timezone } : fail("for", "must be a duration above 0, such as 64h");
  }
  const [start, end] = [from, until].map((text) => parseMoment(text ?? "", timezone));
  if (start === undefined) return fail("from", `must be ${MOMENT}${from ? "" : ", unless cron and for are given"}`);
  if (end === undefined) return fail("until", `must be ${MOMENT}`);
  if (end <= start) return fail("until", "must be after from; a day alone means that day's start");
  return { ...scope, from: start, until: end };
});
