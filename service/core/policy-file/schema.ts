import { z } from "zod";
import { choice, duration, flag, glob, globs, isOff, list, lowerCased } from "../policy/fields.ts";
import type { Policy } from "../policy/types.ts";
import { RULE_SETTINGS } from "../rules/index.ts";
import { patternProblem } from "../tags/pattern.ts";
import { customPinSchema, kindsSchema } from "./pins-schema.ts";
import { sourceSchema } from "./sources-schema.ts";

export const DEFAULT_INTAKE_BATCH = 30_000;
const MAX_CUSTOM_PINS = 100;
const MAX_SOURCES = 200;

const generalDefaults: Partial<Policy> = {
  mode: "enforce",
  kinds: { chart: "warn", other: "warn" },
  pins: [],
  sources: [],
  branches: ["main", "master"],
  ignore: [],
  automation: [],
  people: [],
  rollbackBy: ["*"],
  order: "auto",
  overrides: [],
  salvage: [],
  intake: [],
  layers: { own: {}, ignored: [] },
};

/** What applies where there is no policy file, and for each key that a file leaves out. */
export const defaultPolicy = {
  ...generalDefaults,
  ...Object.fromEntries(RULE_SETTINGS.map(([key, it]) => [key, it.default])),
} as Policy;

const ORDERS =
  "must be auto, source, built, semver, numerical, alphabetical, none, or a map of pattern, extract, by and descending";

/** A key that may be left out or left empty. */
function setting<Value>(schema: z.ZodType<Value>, description: string): z.ZodType<Value | null | undefined> {
  return schema.nullish().describe(description);
}

export const patternOrderSchema = z
  .strictObject({
    pattern: setting(
      z.string("must be an RE2 pattern, in quotes"),
      "Only tags that match this RE2 pattern are ordered.",
    ),
    extract: setting(z.string("must be text such as $ts"), "The part of the match to compare, such as $ts."),
    by: choice("semver", "numerical", "alphabetical").describe("How to compare the tag or its extracted part."),
    descending: setting(flag(), "Whether a lower value is the newer one."),
  })
  .superRefine(({ pattern, extract }, context) => {
    const problem = pattern ? patternProblem(pattern) : undefined;
    if (problem) context.addIssue({ code: "custom", path: ["pattern"], message: `cannot be used: ${problem}` });
    const fault = extract && !problem ? extractProblem(extract, pattern) : undefined;
    if (fault) context.addIssue({ code: "custom", path: ["extract"], message: fault });
  });

const order = z.preprocess(
  (value) => (isOff(value) ? "none" : lowerCased(value)),
  z.union(
    [z.enum(["auto", "source", "built", "semver", "numerical", "alphabetical", "none"]), patternOrderSchema],
    ORDERS,
  ),
);

/** The keys that the rules add: those that `overrides` can also set, or those for the top level only. */
function ruleKeys(isPerPin: boolean): Record<string, z.ZodType> {
  const own = RULE_SETTINGS.filter(([, it]) => it.isPerPin === isPerPin);
  return Object.fromEntries(own.map(([key, { schema, description }]) => [key, setting(schema, description)]));
}

const pinSettings = {
  mode: setting(choice("enforce", "warn"), "enforce refuses a push with findings; warn reports them and accepts it."),
  kinds: setting(kindsSchema, "For pins that are not images: enforce, warn or off. mode: warn softens all."),
  order: setting(order, "How two tags compare: a named order, or a pattern in the terms of Flux's filterTags."),
  ...ruleKeys(true),
  // It may not be left empty, since that could mean everyone or nobody.
  rollbackBy: globs("pusher", { message: 'must be a list of pushers: ["*"] for everyone, [] for nobody' })
    .optional()
    .describe('Globs on the pushers who may roll back and change the policy. "*" also admits an unknown pusher.'),
};

export const overrideSchema = z.strictObject(
  {
    // An empty selector is an error, since dropping it would widen the override to every pin.
    paths: globs("path", { min: 1 }).optional().describe("Globs on the pin's file."),
    images: globs("image", { min: 1 }).optional().describe("Globs on the pin's image name, without its tag."),
    ...pinSettings,
  },
  "must be a map of paths or images, and settings",
);

export const intakeSchema = z.strictObject(
  {
    from: glob("branch").describe("A glob on the side branches that automation pushes to."),
    to: z
      .string("must be a branch")
      .regex(/^[^\s*?[\\~^:]+$/, "must be one branch, without wildcards")
      .describe("The branch on which the changes land."),
    batch: setting(duration(), "How long to collect changes, from the first."),
    by: globs("pusher", { min: 1, message: 'must list the pushers whose changes may land, as in ["flux-*"]' }).describe(
      "Globs on the pushers whose changes may land.",
    ),
  },
  "must be a map of from, to, batch and by",
);

export const policySchema = z
  .strictObject(
    {
      version: setting(z.literal([1, "1", "1.0"], "must be 1"), "The version of this file's format."),
      branches: setting(globs("branch"), "Globs on the guarded branches. The default branch is always guarded."),
      ignore: setting(globs("path"), "Globs on files that are not judged."),
      automation: setting(globs("author"), "Globs on author names, author emails and pushers that are automation."),
      people: setting(globs("author"), "Globs on author names, author emails and pushers that are not automation."),
      pins: setting(
        list(customPinSchema, "must be a list of entries with paths, and key or pattern").refine(
          ({ length }) => length <= MAX_CUSTOM_PINS,
          `has more entries than the limit of ${MAX_CUSTOM_PINS}`,
        ),
        "Places with versions that Highwater does not find by itself.",
      ),
      sources: setting(
        list(sourceSchema, "must be a list of entries with a repository").refine(
          ({ length }) => length <= MAX_SOURCES,
          `has more entries than the limit of ${MAX_SOURCES}`,
        ),
        "The repositories that images are built from, whose history orders commit hashes.",
      ),
      ...pinSettings,
      ...ruleKeys(false),
      overrides: setting(
        list(overrideSchema, "must be a list of overrides"),
        "Settings for some pins. An entry applies when all its selectors match, and later entries win.",
      ),
      salvage: setting(globs("pusher"), "Globs on the pushers whose passing upgrades land after a refused push."),
      intake: setting(list(intakeSchema, "must be a list of intakes"), "Side branches whose changes land in batches."),
    },
    'must be a map of settings, such as "mode: enforce"',
  )
  .meta({ title: "Highwater policy", description: "The file .highwater.yaml at the root of a guarded repository." });

const FIXABLE_KEYS = Object.keys(policySchema.shape).filter((key) => key !== "version");

export const basePolicySchema = policySchema.extend({
  fixed: setting(
    list(
      z.enum(FIXABLE_KEYS, `must be one of ${FIXABLE_KEYS.join(", ")}`),
      "must be a list of keys, as in [mode, hold]",
    ),
    "The keys that no repository can change.",
  ),
});

/** The JSON Schema for editors. It describes the usual spelling of each value; the parser accepts more. */
export function policyJsonSchema(): object {
  return z.toJSONSchema(policySchema, { io: "input", target: "draft-7" });
}

/** A group that the pattern lacks would extract nothing, and leave every tag without an order. */
function extractProblem(extract: string, pattern: string | null | undefined): string | undefined {
  if (!pattern) return "needs a pattern beside it";
  const names = [...extract.replaceAll("$$", "").matchAll(/\$\{?(\w+)/g)].map(([, name]) => name ?? "");
  if (names.length === 0) return "must name a group of the pattern, as in $ts or $1";
  const missing = names.find((name) => !/^\d+$/.test(name) && !pattern.includes(`<${name}>`));
  return missing && `names the group "${missing.slice(0, 60)}", which the pattern does not have`;
}
