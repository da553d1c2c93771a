import type { z } from "zod";
import { MAX_POLICY_BYTES } from "../limits.ts";
import { alternativesOf, withoutRefPrefix } from "../policy/glob-syntax.ts";
import { overBase, withLayer } from "../policy/layers.ts";
import { stageLoop } from "../policy/stage-loop.ts";
import type { BasePolicy, Override, Policy, PolicyLayer, PolicyProblem, PolicyResult } from "../policy/types.ts";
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
type Written = z.output<typeof policySchema>;
type Invalid = Extract<PolicyResult, { valid: false }>;

/** Reads a repository's policy file, on top of the base policy and the defaults. Never throws. */
export function parsePolicy(text: string, base?: BasePolicy): PolicyResult {
  const file = readWritten(text, policySchema);
  if (!file.valid) return file;
  const own = layerOf(file.written);
  const policy = base
    ? overBase(base, own, (path) => file.source.at(path).line)
    : { ...withLayer(defaultPolicy, own), layers: { own, ignored: [] } };
  const problem = stagesProblem(policy, file.source, base?.policy.overrides.length ?? 0);
  return problem ? invalid(problem) : { valid: true, policy };
}

/** One file by itself. Its limits do not count the layer below, so a new base policy cannot push it past one. */
export function readWritten<Keys extends Written>(
  text: string,
  schema: z.ZodType<Keys>,
): { valid: true; written: Keys; source: PolicySource } | Invalid {
  if (Buffer.byteLength(text) > MAX_POLICY_BYTES) return invalid({ message: POLICY_TOO_LARGE });
  try {
    const source = readSource(text);
    const parsed = schema.safeParse(source.value);
    if (!parsed.success) {
      const problems = problemsOf(parsed.error.issues, source);
      return { valid: false, problems: problems.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)) };
    }
    const message = passedLimit(withLayer(defaultPolicy, layerOf(parsed.data)));
    return message ? invalid({ message }) : { valid: true, written: parsed.data, source };
  } catch (error) {
    if (error instanceof PolicySyntaxError) return invalid({ line: error.line, message: error.message });
    return invalid({ message: `cannot be read: ${error instanceof Error ? error.message : String(error)}` });
  }
}

function invalid(problem: PolicyProblem): Invalid {
  return { valid: false, problems: [problem] };
}

function passedLimit(policy: Policy): string | undefined {
  if (globCharacters(policy) > MAX_GLOB_CHARACTERS) {
    return `its globs, with braces expanded, pass the limit of ${MAX_GLOB_CHARACTERS} characters`;
  }
  const stages = policy.overrides.filter(({ after }) => after).length;
  return stages > MAX_STAGES ? `more overrides have "after" than the limit of ${MAX_STAGES}` : undefined;
}

/** The policy's first `inherited` overrides are not in `source`. */
export function stagesProblem(policy: Policy, source: PolicySource, inherited: number): PolicyProblem | undefined {
  const loop = stageLoop(policy);
  if (!loop) return undefined;
  const links = loop.map(
    ({ paths, after }) => `${paths?.join(", ") ?? "every path"} comes after ${after.paths.join(", ")}`,
  );
  const index = loop.findLast((it) => it.index === undefined || it.index >= inherited)?.index;
  const { line } = source.at(index === undefined ? ["after"] : ["overrides", index - inherited, "after"]);
  return { line, message: `the stages form a loop, so no new version could enter: ${links.join(", and ")}` };
}

export function layerOf({ version: _version, order, kinds, pins, overrides, intake, ...rest }: Written): PolicyLayer {
  return present({
    ...rest,
    order: orderOf(order),
    kinds: kinds && present(kinds),
    pins: pins?.map((entry) => ({ ...present(entry), paths: entry.paths })),
    overrides: overrides?.map(overrideOf),
    intake: intake?.map(({ from, to, batch, by }) => ({
      from: withoutRefPrefix(from),
      to: withoutRefPrefix(to),
      batch: batch ?? DEFAULT_INTAKE_BATCH,
      by,
    })),
  });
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
