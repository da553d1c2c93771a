import { z } from "zod";
import { NOTIFIED_EVENTS } from "../../../infra/store/alert-store.ts";
import { allowanceSchema, lockSchema } from "./actions.ts";
import { changes, maybeText, namedSchema, page, repositoryFields, text, time, warning } from "./common.ts";
import { pinPageSchema } from "./pins.ts";
import { warningsSchema } from "./warnings.ts";

const alert = namedSchema(
  "Alert",
  z.object({
    id: text,
    event: z.enum(NOTIFIED_EVENTS),
    ...repositoryFields,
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

export const alertPageSchema = page("AlertPage", alert);
export const statusSchema = namedSchema(
  "Status",
  z.object({
    alerts: alertPageSchema,
    held: pinPageSchema,
    belowFloor: pinPageSchema,
    warnings: warningsSchema,
    warning,
    locks: z.array(lockSchema),
    allowances: z.array(allowanceSchema),
    repositoryCount: z
      .int()
      .describe("How many repositories this is about. With 0, empty lists do not mean that all is well."),
  }),
);

export type AlertView = z.infer<typeof alert>;
export type StatusView = z.infer<typeof statusSchema>;
