import { z } from "zod";
import { DEFAULT_PAGE_SIZE } from "../../infra/store/paging.ts";

const MAX_PAGE_SIZE = 500;

type Parameter<T> = z.ZodOptional<z.ZodType<T>>;

export function textParameter(description: string, longest = 1000): Parameter<string> {
  const error = `must be 1 to ${longest} characters, none of them NUL`;
  return z
    .string()
    .min(1, error)
    .max(longest, error)
    .refine((value) => !value.includes("\0"), error)
    .optional()
    .describe(description);
}

export function enumParameter<const T extends string>(values: readonly T[], description: string): Parameter<T> {
  return z
    .enum(values, `must be one of ${values.join(", ")}`)
    .optional()
    .describe(description);
}

export function flagParameter(description: string): Parameter<boolean> {
  return z
    .enum(["true", "false"], "must be true or false")
    .transform((value) => value === "true")
    .optional()
    .describe(description);
}

/** Parses an ISO 8601 time into milliseconds since 1970. */
export function timeParameter(description: string): Parameter<number> {
  return z.iso
    .datetime({ offset: true, error: 'must be a time such as 2025-03-01T09:30:00Z (write "+" as %2B)' })
    .transform(Date.parse)
    .optional()
    .describe(description);
}

export function limitParameter(description: string): Parameter<number> {
  const error = `must be a whole number from 1 to ${MAX_PAGE_SIZE}`;
  return z.coerce.number(error).int(error).min(1, error).max(MAX_PAGE_SIZE, error).optional().describe(description);
}

export const pagingParameters = {
  limit: limitParameter(`The most items on a page. By default ${DEFAULT_PAGE_SIZE}.`),
  cursor: textParameter("The `next` of the page before. Keep the other parameters the same.", 12_000),
};
export const repositoryParameter = textParameter(
  "A repository's `name`, its present or a former title, or whole segments at the end of one.",
);
export const placeParameter = textParameter(
  "Part of an image's name or a file's path; a tag or a digest, alone or as in `web:1.2.0`; or a pin's id.",
);
export const writerParameter = textParameter(
  "A writer's id, label, name, email, pusher or deploy key's name. If no writer has it as a whole, part of one.",
);
export const branchParameter = textParameter("A branch, without `refs/heads/`.");
