import { z } from "zod";
import { PIN_KINDS } from "../pins/kind.ts";
import { choice, globs, isOff } from "../policy/fields.ts";
import { compilePattern } from "../tags/pattern.ts";

const MAX_KEY_LENGTH = 500;
const GROUPS = ["tag", "digest", "image"];

const modeOfKind = z.preprocess((value) => (isOff(value) ? "off" : value), choice("enforce", "warn", "off")).nullish();

export const kindsSchema = z.strictObject(
  {
    chart: modeOfKind.describe("What happens to findings on a Helm chart's version."),
    other: modeOfKind.describe("What happens to findings on a git ref or a tool's release."),
  },
  "must be a map such as {chart: warn, other: off}",
);

export const customPinSchema = z
  .strictObject(
    {
      paths: globs("path", { min: 1 }).describe("Globs on the files to read."),
      key: z
        .string("must be a path such as app.build")
        .max(MAX_KEY_LENGTH, `must have at most ${MAX_KEY_LENGTH} characters`)
        .optional()
        .describe("The path to the version in YAML or JSON, with * for any key or list item."),
      pattern: z
        .string("must be an RE2 pattern, in single quotes")
        .optional()
        .describe("An RE2 pattern for one line, with the group (?P<tag>...), and optionally image and digest."),
      image: z.string("must be a name").nullish().describe("The name of what is pinned, where the file gives none."),
      kind: choice(...PIN_KINDS)
        .nullish()
        .describe("By default, image."),
    },
    "must be a map of paths, and key or pattern",
  )
  .superRefine(({ key, pattern }, context) => {
    if ((key === undefined) === (pattern === undefined)) {
      context.addIssue({ code: "custom", message: "needs either key or pattern, and not both" });
    }
    const problem = pattern === undefined ? undefined : linePatternProblem(pattern);
    if (problem) context.addIssue({ code: "custom", path: ["pattern"], message: problem });
  });

function linePatternProblem(pattern: string): string | undefined {
  const program = compilePattern(pattern);
  if (typeof program === "string") return `cannot be used: ${program}`;
  const names = Object.keys(program.namedGroups());
  const unknown = names.find((name) => !GROUPS.includes(name));
  if (unknown) return `has the group "${unknown.slice(0, 60)}", and only tag, digest and image have a meaning`;
  return names.includes("tag") || names.includes("digest")
    ? undefined
    : "needs a group (?P<tag>...) around the version";
}
