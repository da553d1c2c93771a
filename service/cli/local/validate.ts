import { createReadStream } from "node:fs";
import { lstat } from "node:fs/promises";
import { basename, isAbsolute, join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { UserError } from "../../core/errors.ts";
import { printable } from "../../core/format/text.ts";
import { MAX_POLICY_BYTES } from "../../core/limits.ts";
import { decodeText } from "../../core/pins/text.ts";
import { ignoredWarnings } from "../../core/policy/layers.ts";
import { loopholesOf } from "../../core/policy/loopholes.ts";
import { type BasePolicy, POLICY_FILE, type PolicyProblem } from "../../core/policy/types.ts";
import { hasFixedKey, parseBasePolicy } from "../../core/policy-file/base.ts";
import { POLICY_IS_LINK, POLICY_TOO_LARGE, parsePolicy } from "../../core/policy-file/parse.ts";
import type { BasePolicyOptions } from "../../infra/policy/files.ts";
import { printLines, printWarning } from "../../infra/terminal.ts";

const CAUSES: Record<string, string> = {
  ENOENT: "no such file. Name the policy file, or write one with `highwater init`",
  EISDIR: "it is a directory. Name the policy file",
  EACCES: "permission denied",
};

interface Checked {
  problems: PolicyProblem[];
  warnings?: string[];
  /** Set for a valid base policy. */
  base?: BasePolicy;
}

/**
 * Checks a policy file, found from `directory` as with `git -C`, and any base policy under it. Returns the exit status:
 * 0 valid, 1 invalid.
 */
export async function validate(
  file: string | undefined,
  { directory, basePolicy }: BasePolicyOptions & { directory: string },
): Promise<number> {
  const path = file !== undefined && isAbsolute(file) ? file : join(directory, file ?? POLICY_FILE);
  const stats = await lstat(path).catch(() => undefined);
  let base: BasePolicy | undefined;
  if (basePolicy) {
    const checked = await check(basePolicy, checkBase);
    const status = report(basePolicy, checked);
    base = checked.base;
    // Under a base policy, a repository needs no file.
    if (!base || (file === undefined && !stats) || resolve(path) === resolve(basePolicy)) return status;
  }
  const isOwnName = basename(path) === POLICY_FILE;
  // A link of another name is only a way to the file that is meant.
  if (isOwnName && stats?.isSymbolicLink())
    return report(file ?? POLICY_FILE, { problems: [{ message: POLICY_IS_LINK }] });
  const checkText = (text: string): Checked =>
    !isOwnName && !base && hasFixedKey(text) ? checkBase(text) : checkOwn(text, base);
  return report(file ?? POLICY_FILE, await check(path, checkText));
}

function report(name: string, { problems, warnings = [], base }: Checked): number {
  const lines = problems.map(({ line, message }) => `${name}${line === undefined ? "" : `:${line}`}: ${message}`);
  printLines(lines.length > 0 ? lines : [`${name}: valid${base ? " as a base policy" : ""}`]);
  for (const warning of warnings) printWarning(`${name}: ${warning}`);
  return problems.length > 0 ? 1 : 0;
}

async function check(path: string, checkText: (text: string) => Checked): Promise<Checked> {
  const bytes = await readToLimit(path);
  if (bytes.length > MAX_POLICY_BYTES) return { problems: [{ message: POLICY_TOO_LARGE }] };
  const text = decodeText(bytes);
  return text === undefined ? { problems: [{ message: "not a text file; save it as UTF-8" }] } : checkText(text);
}

function checkOwn(text: string, base: BasePolicy | undefined): Checked {
  const result = parsePolicy(text, base);
  return result.valid ? { problems: [], warnings: ignoredWarnings(result.policy) } : result;
}

function checkBase(text: string): Checked {
  const result = parseBasePolicy(text);
  return result.valid ? { problems: [], warnings: loopholesOf(result.base), base: result.base } : result;
}

/** Reads one byte past the limit, which is enough to know that a file is over it. */
async function readToLimit(path: string): Promise<Buffer> {
  try {
    return await buffer(createReadStream(path, { end: MAX_POLICY_BYTES }));
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw new UserError(printable(`cannot read ${path}: ${CAUSES[code] ?? message}`));
  }
}
