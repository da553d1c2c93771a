import type { z } from "zod";
import { MAX_POLICY_BYTES } from "../limits.ts";
import { alternativesOf, withoutRefPrefix } from "../policy/glob-syntax.ts";
import { stageLoop } from "../policy/stage-loop.ts";
import type { Override, Policy, PolicyProblem, PolicyResult } from "../policy/types.ts";
import type { OrderSpec } from "../tags/types.ts";
import { problemsOf } from "./problems.ts";
import { DEFAULT_INTAKE_BATCH, defaultPolicy, type overrideSchema, policySchema } from "./schema.ts";
import { type PolicySource, readSource } from "./source.ts";
import { PolicySyntaxError } from "./syntax.ts";
export const POLICY_IS_LINK = "it is a symbolic link, which is not followed; put the file itself there";
export const POLICY_TOO_LARGE = `larger than the limit of ${MAX_POLICY_BYTES / 1024} KiB for a policy`;

/** Bounds the time to compile and run all of a policy's globs. */
const MAX_GLOB_CHARACTERS = 64 * 1024;
/** Bounds the search for a loop, which compares each stage with every other. */
const MAX_STAGES = 100;

type Present<Fields> = { [Key in keyof Fields]?: NonNullable<Fields[Key]> };
type WrittenOverride = z.output<typeof overrideSchema>;

/** Reads a policy file and fills in its defaults. Never throws. */
export function parsePolicy(text: string): PolicyResult {
  if (Buffer.byteLength(text) > MAX_POLICY_BYTES) return invalid({ message: POLICY_TOO_LARGE });
  try {
    const source = readSource(text);
    const parsed = policySchema.safeParse(source.value);
    if (!parsed.success) {
      const problems = problemsOf(parsed.error.issues, source);
      return { valid: false, problems: problems.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)) };
    }
    const policy = withDefaults(parsed.data);
    if (globCharacters(policy) > MAX_GLOB_CHARACTERS) {
      return invalid({
        message: `its globs, with braces expanded, pass the limit of ${MAX_GLOB_CHARACTERS} characters`,
      });
    }
    const problem = stagesProblem(policy, source);
    return problem ? invalid(problem) : { valid: true, policy };
  } catch (error) {
    if (error instanceof PolicySyntaxError) return invalid({ line: error.line, message: error.message });
    return invalid({ message: `cannot be read: ${error instanceof Error ? error.message : String(error)}` });
  }
}

function invalid(problem: PolicyProblem): PolicyResult {
  return { valid: false, problems: [problem] };
}

function stagesProblem(policy: Policy, source: PolicySource): PolicyProblem | undefined {
  if (policy.overrides.filter(({ after }) => after).length > MAX_STAGES) {
    return { message: `more overrides have "after" than the limit of ${MAX_STAGES}` };
  }
  const loop = stageLoop(policy);
  if (!loop) return undefined;
  const links = loop.map(
    ({ paths, after }) => `${paths?.join(", ") ?? "every path"} comes after ${after.paths.join(", ")}`,
  );
  const index = loop.at(-1)?.index;
  const { line } = source.at(index === undefined ? ["after"] : ["overrides", index, "after"]);
  return { line, message: `the stages form a loop, so no new version could enter: ${links.join(", and ")}` };
}

function withDefaults(written: z.output<typeof policySchema>): Policy {
  const { version: _version, order, kinds, pins, sources, overrides, intake, ...rest } = written;
  return {
    ...defaultPolicy,
    ...present({ ...rest, order: orderOf(order) }),
    kinds: { ...defaultPolicy.kinds, ...present(kinds ?? {}) },
    pins: (pins ?? []).map((entry) => ({ ...present(entry), paths: entry.paths })),
    sources: sources ?? [],
    overrides: (overrides ?? []).map(overrideOf),
    intake: (intake ?? []).map(({ from, to, batch, by }) => ({
      from: withoutRefPrefix(from),
      to: withoutRefPrefix(to),
      batch: batch ?? DEFAULT_INTAKE_BATCH,
      by,
    })),
  };
}

function overrideOf(written: WrittenOverride): Override {
  return present({ ...written, order: orderOf(written.order), kinds: written.kinds && present(written.kinds) });
}

function orderOf(written: WrittenOverride["order"]): OrderSpec | undefined {
  if (!written || typeof written === "string") return written ?? undefined;
  return { ...present(written), by: written.by };
}

/** Drops the keys that were left empty. */
function present<Fields extends object>(fields: Fields): Present<Fields> {
  const entries = Object.entries(fields).filter(([, value]) => value !== null && value !== undefined);
  return Object.fromEntries(entries) as Present<Fields>;
}

function globCharacters(policy: Policy): number {
  const lists = [
    ...[policy.branches, policy.ignore, policy.automation, policy.people, policy.rollbackBy, policy.salvage],
    ...policy.overrides.flatMap(({ paths, images, rollbackBy }) => [paths, images, rollbackBy]),
    ...[policy, ...policy.overrides].map(({ after }) => (after ? after.paths : [])),
    ...[...policy.sources, ...policy.freeze].flatMap(({ paths, images }) => [paths, images]),
    ...policy.pins.map(({ paths }) => paths),
    ...policy.intake.map(({ from, by }) => [from, ...by]),
  ];
  return lists
    .flatMap((globs) => globs ?? [])
    .reduce((sum, glob) => sum + (alternativesOf(glob) ?? []).join().length, 0);
}
