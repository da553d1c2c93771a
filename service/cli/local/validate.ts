import { createReadStream } from "node:fs";
import { lstat } from "node:fs/promises";
import { basename, isAbsolute, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { UserError } from "../../core/errors.ts";
import { printable } from "../../core/format/text.ts";
import { MAX_POLICY_BYTES } from "../../core/limits.ts";
import { decodeText } from "../../core/pins/text.ts";
import { POLICY_FILE, type PolicyProblem } from "../../core/policy/types.ts";
import { POLICY_IS_LINK, POLICY_TOO_LARGE, parsePolicy } from "../../core/policy-file/parse.ts";

const CAUSES: Record<string, string> = {
  ENOENT: "no such file. Name the policy file, or write one with `highwater init`",
  EISDIR: "it is a directory. Name the policy file",
  EACCES: "permission denied",
};

/** Checks a policy file, found from `directory` as with `git -C`. Returns the exit status: 0 valid, 1 invalid. */
export async function validate(file: string | undefined, options: { directory: string }): Promise<number> {
  const path = file !== undefined && isAbsolute(file) ? file : join(options.directory, file ?? POLICY_FILE);
  // A link of another name is only a way to the file that is meant.
  const isLink = basename(path) === POLICY_FILE && (await lstat(path).catch(() => undefined))?.isSymbolicLink();
  const problems = isLink ? [{ message: POLICY_IS_LINK }] : problemsIn(await readToLimit(path));
  const name = file ?? POLICY_FILE;
  const lines = problems.map(({ line, message }) => `${name}${line === undefined ? "" : `:${line}`}: ${message}`);
  for (const line of lines.length > 0 ? lines : [`${name}: valid`]) process.stdout.write(`${printable(line)}\n`);
  return problems.length > 0 ? 1 : 0;
}

function problemsIn(bytes: Buffer): PolicyProblem[] {
  if (bytes.length > MAX_POLICY_BYTES) return [{ message: POLICY_TOO_LARGE }];
  const text = decodeText(bytes);
  if (text === undefined) return [{ message: "not a text file; save it as UTF-8" }];
  const result = parsePolicy(text);
  return result.valid ? [] : result.problems;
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
