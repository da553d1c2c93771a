import { z } from "zod";
import { SALVAGE_STATES } from "../../../core/decisions/salvage.ts";
import { PIN_KINDS } from "../../../core/pins/kind.ts";
import { RULE_IDS } from "../../../core/rules/index.ts";

export const API_ROOT = "/api/v1";

/** The schemas that the OpenAPI file names. */
export const NAMED = z.registry<{ id: string }>();

export function namedSchema<T extends z.ZodType>(id: string, schema: T): T {
  NAMED.add(schema, { id });
  return schema;
}

export const warning = z.string().optional().describe("Set if the request names a repository that is not there.");

export function page<T extends z.ZodType>(
  id: string,
  item: T,
): z.ZodObject<{ items: z.ZodArray<T>; next: z.ZodNullable<z.ZodString>; warning: typeof warning }> {
  const next = z.string().nullable().describe("The `cursor` of the next page, or null on the last.");
  return namedSchema(id, z.object({ items: z.array(item), next, warning }));
}

export const text = z.string();
export const maybeText = text.nullable();
export const repositoryFields = {
  repository: text.describe("The repository's `name`, which never changes."),
  repositoryName: text.describe("Its short, present name, for showing."),
};
export const count = z.int().min(0);
export const time = text.meta({ format: "date-time" });
export const rule = z.enum(RULE_IDS);
export const policyVersion = text.describe('The git blob of the policy file, or "defaults" if there is none.');
export const basePolicyVersion = maybeText.describe("An id of the base policy's settings. Null if there is none.");
export const kind = z.enum(PIN_KINDS).describe("For a chart or any other kind, `image` holds its name.");
export const direction = z.enum(["up", "down", "same", "unordered"]);
export const placeFields = { file: text, line: count, pinId: text, kind, image: text, from: text, to: text };
export const digests = {
  fromDigest: text.optional().describe("The old value's digest."),
  digest: text.optional().describe("The new value's digest."),
};
export const pusher = maybeText.describe("As the host authenticated it, or null if it named none.");

export const changes = z.array(
  namedSchema(
    "Change",
    z.object({
      ...placeFields,
      ...digests,
      pin: text,
      salvaged: z.literal(true).optional().describe("Its push was refused, and the service took it to land itself."),
      salvage: z.enum(SALVAGE_STATES).optional().describe("In a decision: what has become of a `salvaged` change."),
      waitsFor: text.optional().describe("For a change that waits to land: the finding that it waits out, if any."),
    }),
  ),
);

export const problemSchema = namedSchema(
  "Problem",
  z.object({ error: text, parameters: z.array(text).optional().describe("The parameters at fault.") }),
);

export type ChangeView = z.infer<typeof changes>[number];
