import { z } from "zod";
import { parseDuration } from "./duration.ts";
import { type GlobKind, globProblem, isExclusion } from "./glob-syntax.ts";

// The kinds of value in a policy file. A message here continues the sentence that the key's name starts.

const SPAN = "a duration such as 90s, 5m, 1h30m or 2d (at most 100 years), a number of seconds";

function oneOf(values: readonly string[]): string {
  return values.length > 1 ? `${values.slice(0, -1).join(", ")} or ${values.at(-1)}` : values.join("");
}

export function choice<const Value extends string>(...values: [Value, ...Value[]]): z.ZodType<Value> {
  return z.preprocess(lowerCased, z.enum(values, `must be ${oneOf(values)}`));
}

export function lowerCased(value: unknown): unknown {
  return typeof value === "string" ? value.toLowerCase() : value;
}

export function isOff(value: unknown): boolean {
  return value === false || (typeof value === "string" && /^(off|false|no)$/i.test(value));
}

export function flag(): z.ZodType<boolean> {
  const read = (value: unknown): unknown => (isOff(value) ? false : /^(true|yes|on)$/i.test(String(value)) || value);
  return z.preprocess(read, z.boolean("must be true or false"));
}

export function duration({ forever = false }: { forever?: boolean } = {}): z.ZodType<number> {
  const message = `must be ${SPAN}, ${forever ? "off or forever" : "or off"}`;
  return z.union([z.string(), z.number(), z.literal(false)], message).transform((value, context) => {
    const span = parseDuration(String(value));
    if (span !== undefined && (forever || Number.isFinite(span))) return span;
    context.issues.push({ code: "invalid_value", values: [], input: value, message });
    return z.NEVER;
  });
}

export function glob(kind: GlobKind): z.ZodType<string> {
  return z.string(`must be a ${kind === "author" ? "name" : kind} or a glob`).superRefine((text, context) => {
    const problem = globProblem(text, kind);
    if (problem) context.addIssue({ code: "custom", message: problem });
  });
}

/** `off` is an empty list, and a single entry a list of one. */
export function list<Item>(
  item: z.ZodType<Item>,
  message: string,
  { min = 0 }: { min?: number } = {},
): z.ZodType<Item[]> {
  const items = z.array(item, message);
  return z.preprocess(asList, min > 0 ? items.min(min, message) : items);
}

export function globs(kind: GlobKind, options: { min?: number; message?: string } = {}): z.ZodType<string[]> {
  const message = options.message ?? `must be a list of ${options.min ? "one or more " : ""}globs, as in ["a", "b*"]`;
  return list(glob(kind), message, options).superRefine(([first], context) => {
    if (first === undefined || !isExclusion(first)) return;
    context.addIssue({ code: "custom", path: [0], message: 'excludes from nothing; put "**" before it' });
  });
}

function asList(value: unknown): unknown {
  if (isOff(value)) return [];
  if (typeof value === "object") return value === null || Array.isArray(value) ? value : [value];
  // `a, b` and `on` are left to fail: as globs they would quietly match nothing.
  return typeof value === "string" && !/^(true|on|yes)$|^[^{]*,/i.test(value) ? [value] : value;
}
